#include "ucg/member_set.hpp"

#include "ucg/context.hpp"

namespace ucg {

std::shared_ptr<MemberSet> MemberSetCache::find(Context& context, std::vector<ProcessId> processes,
                                                Rank rank) {
  for (const std::shared_ptr<MemberSet>& member_set : latest_)
    if (member_set->processes == processes) return member_set;

  constexpr std::size_t most_kept = 8;
  if (latest_.size() == most_kept) latest_.pop_back();
  Members members = context.peers().members(processes, rank);
  return latest_.emplace_front(
      std::make_shared<MemberSet>(context, std::move(processes), std::move(members)));
}

}  // namespace ucg
