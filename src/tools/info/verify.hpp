// `ucg_info --verify`: the verifier's sweep over every algorithm.
#pragma once

#include <span>

#include "algorithms/collective.hpp"
#include "topo/layout.hpp"

namespace ucg::info {

// Prints a line for each algorithm of these collectives, and returns whether none had a fault.
bool verify_algorithms(std::span<const Collective> collectives, Rank max_ranks);

}  // namespace ucg::info
