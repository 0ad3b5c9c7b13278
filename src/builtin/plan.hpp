// Schedules tied to a group's links, and the cache that keeps them.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "algorithms/registry.hpp"
#include "builtin/component.hpp"
#include "transport/message.hpp"

namespace ucg {

struct PlanStep : Step {
  Route route;          // of lane 0; no link if the step is local
  bool shared = false;  // the send before or after this one has the same data
};

struct Plan {
  Plan(const Members& members, const Algorithm& algorithm, const Task& task);

  // Never waits. Returns true once every link is open, and `uses_worker` is known.
  bool open() { return unopened.empty() || open_links(); }
  bool open_links();

  Rank root;
  bool in_place;
  std::vector<PlanStep> steps;
  std::vector<Round> rounds;
  std::uint32_t blocks, scratch_blocks;
  std::size_t widest_round = 0;
  std::vector<Rank> unopened;
  bool uses_worker = false;  // some link has no channel
  unsigned users = 0;        // executions under way
  const Members& members;
};

// Keeps a bounded number of plans, by root. Schedules know no sizes, so sizes add none.
class PlanCache final : public Routine {
 public:
  PlanCache(const Members& members, const Algorithm& algorithm, const Parameters& parameters);

  // Builds the plan if need be. If its place is in use, it goes to `overflow` instead.
  Plan& find(Rank root, bool in_place, std::unique_ptr<Plan>& overflow) {
    std::unique_ptr<Plan>& place = plans_[(2 * root + (in_place ? 1 : 0)) & (plans_.size() - 1)];
    if (place && place->root == root && place->in_place == in_place) [[likely]]
      return *place;
    return build(root, in_place, place && place->users > 0 ? overflow : place);
  }

 private:
  Plan& build(Rank root, bool in_place, std::unique_ptr<Plan>& place);

  const Members& members_;
  const Algorithm& algorithm_;
  Parameters parameters_;
  std::vector<std::unique_ptr<Plan>> plans_;  // a power of two
};

}  // namespace ucg
