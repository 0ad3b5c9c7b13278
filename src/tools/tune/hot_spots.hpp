// What is worth tuning, by a report of an earlier run.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "algorithms/collective.hpp"

namespace ucg::tune {

struct HotSpots {
  std::vector<Collective> collectives;  // the fewest that hold nine tenths of the time
  std::array<std::uint64_t, collective_count> largest{};  // of each one's sizes
};

// Throws RulesError if the file is no report, or names no collective that can be tuned.
HotSpots hot_spots(const std::string& path, const std::function<bool(Collective)>& can_tune);

}  // namespace ucg::tune
