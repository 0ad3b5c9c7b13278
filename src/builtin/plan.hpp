// Schedules tied to their members' links, and the cache that keeps them.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "algorithms/registry.hpp"
#include "builtin/compressed_steps.hpp"
#include "builtin/module.hpp"
#include "transport/message.hpp"

namespace ucg {

// A schedule with more steps is compressed, and does without the fast path.
inline constexpr std::size_t most_plain_steps = 2048;

struct Plan {
  Plan(const Members& group, const Algorithm& algorithm, const ScheduleSpec& spec,
       std::size_t compress_above);

  // Never waits. Returns true once every link is open, and `uses_worker` is known.
  bool open() { return unopened.empty() || open_links(); }
  bool open_links();

  Collective collective;
  Rank root;
  bool in_place;
  std::vector<PlanStep> steps;
  std::vector<Round> rounds;
  std::unique_ptr<CompressedSteps> compressed;  // in place of those two
  std::uint32_t blocks, scratch_blocks;
  // If the plan is compressed, only the rounds that cannot be cut are wider.
  std::size_t widest_round = 0;
  // A single copy is slower than two that overlap, but less work where CPUs or memory are the
  // limit.
  bool saves_work;
  std::size_t most_through_slots;  // bytes of a blocking call's message

  // If the algorithm relays short blocks, this moves the long ones afterwards.
  std::unique_ptr<Plan> direct;

  // Where counts are private or the plan is compressed, links to other nodes may never be needed.
  // Those open at once, so they are left to the first step that has data.
  std::vector<Rank> unopened;
  std::size_t fast_path_limit = 0;  // it takes blocks below this length
  bool uses_worker = false;         // some link has no channel
  unsigned users = 0;               // tasks under way
  const Members& members;

 private:
  void find_links(bool is_compressed);
};

// Keeps the cache from replacing a plan.
struct EndUse {
  void operator()(Plan* plan) const { --plan->users; }
};
using PlanUse = std::unique_ptr<Plan, EndUse>;

inline PlanUse use(Plan& plan) {
  ++plan.users;
  return PlanUse(&plan);
}

// Keeps a bounded number of plans, by root. Schedules know no sizes, so sizes add none.
class BuiltinPlanCache final : public PlanCache {
 public:
  BuiltinPlanCache(const Members& members, const Algorithm& algorithm, const Parameters& parameters,
                   std::size_t compress_above = most_plain_steps);

  // Builds the plan if need be. If its place is in use, it goes to `overflow` instead.
  Plan& find(Rank root, bool in_place, std::unique_ptr<Plan>& overflow) {
    Plan* plan = prefetched_plan(root, in_place);
    if (plan != nullptr && plan->root == root) [[likely]]
      return *plan;
    return build(root, in_place, place_of(root, in_place), overflow);
  }

  bool run_fast_path(const SmallCall& call, Waiter& waiter, Checkpoint& checkpoint) override;
  bool run_fast_path(const Operands& operands, const Header& header, Waiter& waiter,
                     Checkpoint& checkpoint) override;

 private:
  struct alignas(64) Place {
    void prefetch() const {
      for (const void* address : first_needed) __builtin_prefetch(address);
    }

    std::unique_ptr<Plan> plan;
    // A call that finds the caches cold would otherwise miss these one after another.
    std::array<const void*, 7> first_needed{};
  };

  Place& place_of(Rank root, bool in_place) {
    return plans_[(2 * root + (in_place ? 1 : 0)) & (plans_.size() - 1)];
  }
  Plan* prefetched_plan(Rank root, bool in_place);
  Plan& build(Rank root, bool in_place, Place& place, std::unique_ptr<Plan>& overflow);

  const Members& members_;
  const Algorithm& algorithm_;
  Parameters parameters_;
  std::size_t compress_above_;
  std::vector<Place> plans_;  // a power of two
  bool prefetches_next_root_;
};

}  // namespace ucg
