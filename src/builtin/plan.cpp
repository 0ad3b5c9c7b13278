#include "builtin/plan.hpp"

#include <algorithm>
#include <bit>

namespace ucg {
namespace {

constexpr std::size_t most_cached_roots = 256;

bool has_peer(const Step& step) {
  return step.action != Action::copy && step.action != Action::reduce;
}

Route route_to(const Members& members, Rank peer) {
  return {.link = members.peers[peer].link,
          .out = sender_tag(members.peers[peer].first_sender_id + members.rank),
          .in = sender_tag(members.peers[members.rank].first_sender_id + peer)};
}

}  // namespace

Plan::Plan(const Members& group, const Algorithm& algorithm, const Task& task)
    : root(task.root), in_place(task.in_place), members(group) {
  Schedule schedule = build_schedule(algorithm, task);
  rounds = std::move(schedule.rounds);
  blocks = schedule.blocks;
  scratch_blocks = schedule.scratch_blocks;

  steps.reserve(schedule.steps.size());
  for (const Step& step : schedule.steps) {
    steps.push_back({step, has_peer(step) ? route_to(members, step.peer) : Route{}});
    if (has_peer(step)) unopened.push_back(step.peer);
  }
  std::ranges::sort(unopened);
  unopened.erase(std::unique(unopened.begin(), unopened.end()), unopened.end());

  for (const Round& round : rounds) {
    widest_round = std::max<std::size_t>(widest_round, round.end - round.first);
    for (std::uint32_t send = round.first + 1; send < round.first_other; ++send)
      if (steps[send - 1].left == steps[send].left)
        steps[send - 1].shared = steps[send].shared = true;
  }
}

bool Plan::open_links() {
  std::erase_if(unopened, [this](Rank peer) {
    Link& link = *members.peers[peer].link;
    if (!link.open()) return false;
    uses_worker |= link.channel() == nullptr;
    return true;
  });
  return unopened.empty();
}

PlanCache::PlanCache(const Members& members, const Algorithm& algorithm,
                     const Parameters& parameters)
    : members_(members), algorithm_(algorithm), parameters_(parameters) {
  const std::size_t roots = traits_of(algorithm.collective).rooted ? members.layout.size() : 1;
  plans_.resize(2 * std::min(std::bit_ceil(roots), most_cached_roots));
}

Plan& PlanCache::build(Rank root, bool in_place, std::unique_ptr<Plan>& place) {
  const Task task{members_.layout, members_.rank, root, in_place, parameters_};
  place = std::make_unique<Plan>(members_, algorithm_, task);
  return *place;
}

}  // namespace ucg
