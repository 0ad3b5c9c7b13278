// Judges the search on an exhaustive table, by the points that it did not ask for.
#pragma once

#include <cstddef>

#include "tools/tune/measurements.hpp"

namespace ucg::tune {

// Slowdowns are geometric means of a choice's time over the best one's.
struct Replay {
  std::size_t points, measured;
  double tuned;
  double random;   // the same model on as many random points; the mean of several draws
  double untuned;  // the baseline
};

// Throws std::runtime_error if the table is not exhaustive.
Replay replay(Collective collective, const Table& exhaustive, bool in_blocks = false);

}  // namespace ucg::tune
