// Times one collective of one size on several contenders, in alternating batches.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tools/perf/options.hpp"
#include "tools/perf/workload.hpp"

namespace ucg::perf {

struct Contender {
  std::function<void()> prepare;  // before each batch; not timed
  std::function<void()> call;     // the workload's collective, with its present root
};

// The same on all ranks.
struct Outcome {
  std::vector<double> microseconds;  // for each batch, the slowest rank's mean
  bool right = true;
};

std::vector<Outcome> run_benchmark(Workload& workload, std::span<const Contender> contenders,
                                   const Options& options);

}  // namespace ucg::perf
