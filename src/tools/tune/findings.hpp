// Verdicts as ranges, ready to be written in any format.
#pragma once

#include <string>
#include <vector>

#include "select/rules/rules.hpp"
#include "tools/tune/verdicts.hpp"

namespace ucg::tune {

struct Stretch {
  Interval bytes;
  std::string algorithm;
  double gain = 0;  // the sum over its sizes of the logarithm of the speed-up
};

// The sizes that are nearer to this one of `sizes` than to its neighbours, and not far.
Interval reach_of(const std::vector<std::uint64_t>& sizes, std::uint64_t size);
// Appends it, or lengthens the last one.
void extend(std::vector<Stretch>& stretches, const Stretch& next);

// What was found on one shape. It also stands for the shapes between it and the next smaller.
struct Finding {
  Collective collective;
  Shape shape;
  Interval nodes, ranks_per_node;
  std::vector<Stretch>
      stretches;  // from 0 bytes, with no gap; the last is the baseline's, or Barrier's
  // Expected, over the baseline: the geometric mean over the sizes, and the largest.
  double mean_speedup = 1, best_speedup = 1;
};

// In the order of the space's shapes.
std::vector<Finding> findings_of(Collective collective, const Space& space,
                                 const Verdicts& verdicts);

// Gives the stretches that gain least to the baseline, until `most` rules are left. Returns how
// many.
std::size_t keep_best(std::vector<Finding>& findings, std::size_t most);

std::vector<Rule> rules_of(const std::vector<Finding>& findings);

}  // namespace ucg::tune
