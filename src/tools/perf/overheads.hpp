// The costs that a benchmark of warm calls hides.
#pragma once

#include "tools/perf/options.hpp"
#include "tools/process.hpp"

namespace ucg::perf {

// Runs the probe's two jobs in alternation, and prints their medians side by side.
void compare_overheads(const Options& options, std::string_view mpi, const tools::Command& on_ucg,
                       const tools::Command& host_alone);

}  // namespace ucg::perf
