#include "ucg/member_set.hpp"

#include "ucg/context.hpp"

namespace ucg {

std::shared_ptr<Roster> Rosters::find(Context& context, std::vector<ProcessId> processes,
                                      Rank rank) {
  for (const std::shared_ptr<Roster>& roster : latest_)
    if (roster->processes == processes) return roster;

  constexpr std::size_t most_kept = 8;
  if (latest_.size() == most_kept) latest_.pop_back();
  Members members = context.directory().members(processes, rank);
  return latest_.emplace_front(
      std::make_shared<Roster>(context, std::move(processes), std::move(members)));
}

}  // namespace ucg
