// A group's graph, and the plans that follow it.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "algorithms/neighbors.hpp"
#include "ucg/decisions.hpp"

namespace ucg {

class Neighborhood {
 public:
  // Throws Error if an edge is wrong.
  Neighborhood(Neighbors neighbors, Rank rank, Rank size);

  const Neighbors& neighbors() const { return neighbors_; }

  const Decision& decide(Context& context, const Members& members, Collective collective) {
    Decision& decision = decisions_[index_of(collective) - index_of(Collective::allgather)];
    if (decision.plans == nullptr) [[unlikely]]
      decision = make(context, members, collective);
    return decision;
  }

 private:
  Decision make(Context& context, const Members& members, Collective collective);

  Neighbors neighbors_;
  std::array<Decision, index_of(Collective::gather) - index_of(Collective::allgather)> decisions_;
  std::unique_ptr<PlanCache> allgather_plans_, alltoall_plans_;
};

}  // namespace ucg
