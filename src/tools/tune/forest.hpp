// A random forest that also says how unsure it is.
#pragma once

#include <span>
#include <vector>

namespace ucg::tune {

using Features = std::vector<double>;

struct Estimate {
  double mean = 0;
  double variance = 0;  // of the trees' answers
};

inline constexpr unsigned tree_count = 100;

// Fits the targets, and gives an estimate for each query. The same inputs give the same results.
std::vector<Estimate> regress(std::span<const Features> samples, const std::vector<double>& targets,
                              std::span<const Features> queries);

}  // namespace ucg::tune
