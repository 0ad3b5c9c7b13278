// Runs all ranks' scripts on a simulated machine.
//
// What a rank's CPU and a node's memory spend comes from the Machine, as in the forecasts. So the
// two differ only in what a forecast leaves out: dependencies, pipelining and a shared network.
#pragma once

#include <span>

#include "tools/sim/platform.hpp"
#include "tools/sim/script.hpp"

namespace ucg::sim {

struct Outcome {
  double nanoseconds = 0;  // from when all ranks start until the last one ends
  double network_bytes = 0;
};

Outcome replay(Platform& platform, const Machine& machine, const Layout& layout,
               std::span<const Script> scripts);

}  // namespace ucg::sim
