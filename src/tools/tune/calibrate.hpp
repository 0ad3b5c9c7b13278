// `ucg_tune --calibrate`: times a few algorithms, and stores the constants that explain them.
#pragma once

#include "tools/perf/statistics.hpp"
#include "tools/tune/options.hpp"
#include "tools/tune/workers.hpp"

namespace ucg::tune {

// What is timed for a collective: a tree, and one that uses all links at once.
std::vector<std::string> calibration_contenders(Collective collective);

// On rank 0. Throws std::runtime_error.
void calibrate(const Options& options, const perf::Stopwatch& since_start, Workers& workers);

}  // namespace ucg::tune
