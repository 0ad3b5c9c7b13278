// A component knows no datatypes, and a rank that has one cannot stay away alone. So it gives the
// component packed copies.
#pragma once

#include <vector>

#include "ucg/arguments.hpp"

namespace ucg {

class PackedArguments {
 public:
  PackedArguments(const Arguments& arguments, Rank rank, Rank size);

  const Arguments& arguments() const { return packed_; }
  // After the call.
  void unpack() const;

 private:
  Arguments packed_;
  Region result_;  // empty unless it is gapped
  const std::byte* packed_result_ = nullptr;
  std::vector<std::byte> input_, output_;
};

}  // namespace ucg
