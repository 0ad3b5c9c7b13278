// The simulated placement of UCX_BUILTIN_LAYOUT.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "topo/layout.hpp"

namespace ucg {

inline constexpr Rank max_simulated_ranks = 1U << 22U;

// Reads "2x2x4" (nodes x sockets x ranks a socket) or "0.0,0.1,1.*" (node.socket; * is unbound).
// Throws std::invalid_argument with the cause and the accepted forms; the caller names the source.
std::vector<Place> parse_layout(std::string_view text);
// The first form if it fits, and else the second.
std::string spelling_of(std::span<const Place> places);

}  // namespace ucg
