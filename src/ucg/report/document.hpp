// A report as JSON, with what follows from its figures. It computes in floating point.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ucg/report/report.hpp"
#include "ucg/report/table.hpp"

namespace ucg {

class Document {
 public:
  explicit Document(const Report& report) : report_(report), summary_(report.summary()) {}

  Json json(bool is_complete) const;

 private:
  Json rows() const;
  Json time() const;
  Json job() const;
  Json sizes() const;
  Json unused_rules() const;
  void advise_on_waiting(Json& advice) const;
  void advise_on_host(Json& advice) const;
  void advise_on_algorithm(Json& advice) const;

  const Report& report_;
  const std::unique_ptr<Summary> summary_;
};

}  // namespace ucg
