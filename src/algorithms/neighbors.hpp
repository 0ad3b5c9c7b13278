// The neighbourhood collectives, in which a rank exchanges blocks along the edges of a graph.
#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/registry.hpp"

namespace ucg {

struct Edge {
  Rank peer;
  std::uint32_t block;
};

// One rank's edges. Those between the same two ranks match in order.
struct Neighbors {
  std::vector<Edge> incoming, outgoing;
};

// Their schedules follow Parameters::neighbors, and their counts are private. They are not in the
// registry, since a layout alone cannot build them.
extern const Algorithm neighbor_allgather, neighbor_alltoall;

}  // namespace ucg
