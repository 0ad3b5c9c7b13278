// Rank 0's part of a run: decides what to measure, and keeps the results.
#pragma once

#include "tools/perf/statistics.hpp"
#include "tools/tune/job_points.hpp"
#include "tools/tune/workers.hpp"

namespace ucg::tune {

// Checks the files, and reads the measurements to resume from. Throws std::runtime_error.
Measurements open_measurements(const Options& options);

// Measures until every search is over or the time is up, and saves after each round.
// Then it measures the winners twice more. Without `job`, it searches all shapes and sizes.
void run_driver(const Options& options, const JobPoints* job, const perf::Stopwatch& since_start,
                Workers& workers, Measurements& measurements);

}  // namespace ucg::tune
