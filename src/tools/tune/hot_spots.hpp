// What is worth tuning, by a report of an earlier run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "topo/layout.hpp"

namespace ucg::tune {

// Calls of one kind.
struct HotSpot {
  std::string collective;
  Rank ranks, nodes;  // 0 nodes if the report does not tell
  std::uint64_t min_bytes, max_bytes;
  double seconds;  // less the waiting for late ranks
};

struct HotSpots {
  std::vector<HotSpot> spots;  // the fewest that hold nearly all of the time, the longest first
  double seconds = 0;          // of all calls
};

// Throws RulesError if the file is no report, or has no call that took time.
HotSpots hot_spots(const std::string& path);

}  // namespace ucg::tune
