#include "builtin/plan.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "algorithms/cost/machine.hpp"
#include "builtin/fast_path.hpp"

namespace ucg {
namespace {

constexpr std::size_t most_cached_roots = 256;
constexpr std::uint32_t few_ranks = 8;
// A step that is under way takes several times the memory of one in a plan.
constexpr std::size_t expanded_share = 16;

void mark_last_uses(std::vector<PlanStep>& steps) {
  std::array<std::vector<bool>, buffer_count> used_later_in;  // by block
  const auto touch = [&used_later_in](const Range& range) {
    if (range.buffer == Buffer::input) return false;
    std::vector<bool>& used_later = used_later_in[static_cast<std::size_t>(range.buffer)];
    const std::size_t end = range.first + range.count;
    if (used_later.size() < end) used_later.resize(end);
    const auto first = used_later.begin() + range.first;
    const bool is_last = std::find(first, first + range.count, true) == first + range.count;
    std::fill_n(first, range.count, true);
    return is_last;
  };
  for (PlanStep& step : steps | std::views::reverse) {
    step.last_use = touch(step.action == Action::send ? step.left : step.target);
    touch(step.left);
    touch(step.right);
  }
}

bool is_message(const Step& step) { return !is_local(step.action); }

// Asking a sender to write takes more turns on a CPU, and a page lies near whoever first touches
// it.
void mark_loads(std::span<PlanStep> round, const Members& members) {
  const Layout& layout = members.layout;
  if (layout.oversubscription() > 1) return;
  const Partition& nearest = layout.tiers().empty() ? layout.nodes() : layout.tiers().front();
  const std::size_t messages = std::ranges::count_if(round, is_message);
  for (PlanStep& step : round)
    if (is_message(step) && nearest.unit_of(step.peer) == nearest.unit_of(members.rank))
      step.load = messages;
}

void mark_exchanges(std::span<PlanStep> sends, std::span<const PlanStep> others) {
  std::vector<Rank> senders;
  for (const PlanStep& step : others)
    if (is_message(step)) senders.push_back(step.peer);
  std::ranges::sort(senders);
  for (PlanStep& send : sends) send.is_exchanged = std::ranges::binary_search(senders, send.peer);
}

void mark_round(std::vector<PlanStep>& steps, const Round& round, const Members& members) {
  mark_loads({steps.begin() + round.first, steps.begin() + round.end}, members);
  for (std::uint32_t send = round.first + 1; send < round.first_other; ++send)
    if (steps[send - 1].left == steps[send].left)
      steps[send - 1].shared = steps[send].shared = true;
  const std::span others(steps.begin() + round.first_other, steps.begin() + round.end);
  mark_exchanges({steps.begin() + round.first, steps.begin() + round.first_other}, others);
  const std::size_t heard = std::ranges::count_if(others, is_message);
  for (PlanStep& step : others)
    step.awaits_oversubscribed =
        members.layout.oversubscription() > 1 && heard + 1 == members.layout.size();
}

void mark_returns(std::vector<PlanStep>& steps, const Round& round, const Round& next) {
  PlanStep& fold = steps[round.end - 1];
  const PlanStep& answer = steps[next.first];
  if (is_fold(fold.action) && !fold.continues_fold && answer.action == Action::send &&
      answer.peer == fold.peer && answer.left == fold.target && !answer.shared) {
    fold.returns_slots = true;
    fold.last_use = answer.last_use;
  }
  if (round.first == round.first_other || next.first_other == next.end) return;
  PlanStep& send = steps[round.first_other - 1];
  const PlanStep& result = steps[next.first_other];
  send.returns_slots = is_fold(fold.action) && fold.peer == send.peer && !send.shared &&
                       result.action == Action::receive && result.peer == send.peer;
}

// Pinning pages for a single copy takes about as long as a second copy. It pays only where a node's
// slots outgrow its caches, and not for a root that gathers, which would do all of it alone.
std::size_t most_through_slots_in(Collective collective, const Layout& layout) {
  const CollectiveTraits& traits = traits_of(collective);
  const std::size_t slots = SlotCounts::for_node(layout.nodes().largest()).each;
  const bool gathers = traits.rooted && traits.output_per_rank;
  return slots == 0 || gathers ? SIZE_MAX : slots * ArenaMemory::slot_bytes;
}

}  // namespace

Plan::Plan(const Members& group, const Algorithm& algorithm, const ScheduleSpec& spec,
           std::size_t compress_above)
    : collective(algorithm.collective), root(spec.root), in_place(spec.in_place), members(group) {
  saves_work =
      members.layout.oversubscription() > 1 || members.layout.nodes().largest() > few_ranks;
  most_through_slots = most_through_slots_in(collective, members.layout);
  {
    Schedule schedule = build_schedule(algorithm, spec);
    rounds = std::move(schedule.rounds);
    blocks = schedule.blocks;
    scratch_blocks = schedule.scratch_blocks;
    steps.reserve(schedule.steps.size());
    for (const Step& step : schedule.steps) steps.push_back({step});
  }
  mark_last_uses(steps);
  for (const Round& round : rounds) {
    widest_round = std::max<std::size_t>(widest_round, round.end - round.first);
    mark_round(steps, round, members);
  }
  for (std::size_t next = 1; next < rounds.size(); ++next)
    mark_returns(steps, rounds[next - 1], rounds[next]);

  const bool is_long = steps.size() > compress_above;
  find_links(is_long);
  if (is_long) {
    compressed =
        std::make_unique<CompressedSteps>(std::exchange(steps, {}), std::exchange(rounds, {}));
    widest_round = compress_above / expanded_share;
  }
  if (algorithm.relays) {
    // Its links open with this plan's, since both ends must do that, with or without long blocks.
    direct =
        std::make_unique<Plan>(group, *find_algorithm(collective, "linear"), spec, compress_above);
    unopened.insert(unopened.end(), direct->unopened.begin(), direct->unopened.end());
  }
  std::ranges::sort(unopened);
  unopened.erase(std::ranges::unique(unopened).begin(), unopened.end());
  unopened.shrink_to_fit();
  if (unopened.empty()) open_links();
}

void Plan::find_links(bool is_compressed) {
  const Partition& nodes = members.layout.nodes();
  const bool opens_all =
      !is_compressed && traits_of(collective).geometry != Geometry::private_counts;
  const auto is_neighbor = [&](Rank peer) {
    return nodes.unit_of(peer) == nodes.unit_of(members.rank) &&
           members.link(peer)->distance() == Distance::same_node;
  };
  for (PlanStep& step : steps) {
    if (!is_message(step)) continue;
    if (!is_compressed) step.link = members.link(step.peer);
    if (opens_all || is_neighbor(step.peer))
      unopened.push_back(step.peer);
    else
      uses_worker = true;
  }
}

bool Plan::open_links() {
  std::erase_if(unopened, [this](Rank peer) {
    Link& link = *members.link(peer);
    if (!link.open()) return false;
    uses_worker |= link.channel() == nullptr;
    return true;
  });
  if (!unopened.empty()) return false;
  for (PlanStep& step : steps)
    if (step.link != nullptr) step.channel = step.link->channel();
  if (direct) direct->open();
  fast_path_limit = fast_path_limit_of(*this);
  return true;
}

BuiltinPlanCache::BuiltinPlanCache(const Members& members, const Algorithm& algorithm,
                                   const Parameters& parameters, std::size_t compress_above)
    : members_(members),
      algorithm_(algorithm),
      parameters_(parameters),
      compress_above_(compress_above) {
  const std::size_t roots = traits_of(algorithm.collective).rooted ? members.layout.size() : 1;
  plans_.resize(2 * std::min(std::bit_ceil(roots), most_cached_roots));
  prefetches_next_root_ =
      roots > 1 && members.layout.oversubscription() > machine::most_cached_ranks;
}

// Programs that move the root tend to take the ranks in turn.
Plan* BuiltinPlanCache::prefetched_plan(Rank root, bool in_place) {
  const Place& place = place_of(root, in_place);
  place.prefetch();
  if (prefetches_next_root_) [[unlikely]] {
    place_of(root + 1, in_place).prefetch();
    __builtin_prefetch(&place_of(root + 2, in_place));
  }
  return place.plan.get();
}

[[gnu::flatten]] bool BuiltinPlanCache::run_fast_path(const SmallCall& call, Waiter& waiter,
                                                      Checkpoint& checkpoint) {
  Plan* plan = prefetched_plan(call.root, call.in_place);
  return plan != nullptr && plan->root == call.root && call.bytes < plan->fast_path_limit &&
         ucg::run_fast_path(*plan, call, waiter, checkpoint);
}

[[gnu::flatten]] bool BuiltinPlanCache::run_fast_path(const Operands& operands,
                                                      const Header& header, Waiter& waiter,
                                                      Checkpoint& checkpoint) {
  Plan* plan = prefetched_plan(operands.root, operands.in_place);
  return plan != nullptr && plan->root == operands.root &&
         operands.count * operands.element_size < plan->fast_path_limit &&
         ucg::run_fast_path(*plan, operands, header, waiter, checkpoint);
}

Plan& BuiltinPlanCache::build(Rank root, bool in_place, Place& place,
                              std::unique_ptr<Plan>& overflow) {
  const ScheduleSpec spec{members_.layout, members_.rank, root, in_place, parameters_};
  auto made = std::make_unique<Plan>(members_, algorithm_, spec, compress_above_);
  if (place.plan && place.plan->users > 0) return *(overflow = std::move(made));

  Plan& plan = *(place.plan = std::move(made));
  const auto message = std::ranges::find_if(plan.steps, &PlanStep::link);
  const Channel* channel = message != plan.steps.end() ? message->link->channel() : nullptr;
  place.first_needed.fill(&plan);  // since a prefetch of null takes a page walk
  if (channel == nullptr) return plan;
  place.first_needed = {channel->incoming_line(),
                        &plan,
                        &plan.fast_path_limit,
                        plan.rounds.data(),
                        plan.steps.data(),
                        channel,
                        reinterpret_cast<const std::byte*>(channel) + 64};
  return plan;
}

}  // namespace ucg
