// The figures that a probe prints, over several runs with and without ucg_run.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tools/process.hpp"

namespace ucg::perf {

class Samples {
 public:
  void add_run_of(const tools::Command& job);
  // The median.
  double operator[](const std::string& name) const;

 private:
  std::map<std::string, std::vector<double>> samples_;
};

// In this order. Throws std::runtime_error unless UCG was in the first job, and not in the second.
std::pair<Samples, Samples> sample_both(unsigned runs, const tools::Command& on_ucg,
                                        const tools::Command& host_alone);

}  // namespace ucg::perf
