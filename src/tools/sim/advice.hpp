// Turns the simulations' winners into a rules file.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "algorithms/cost/calibration.hpp"
#include "algorithms/registry.hpp"

namespace ucg::sim {

// By collective and bytes. Null where auto's choice is good enough.
using Winners = std::map<Collective, std::map<std::uint64_t, const Algorithm*>>;

// The rules hold for this many ranks and nodes, and from the least size to the largest.
std::string rules_json(const Layout& layout, const Winners& winners,
                       const Calibration& calibration);

}  // namespace ucg::sim
