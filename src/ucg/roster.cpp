#include "ucg/roster.hpp"

#include <algorithm>

#include "ucg/context.hpp"

namespace ucg {

std::shared_ptr<Roster> Rosters::find(Context& context, std::span<const Badge> badges, Rank rank) {
  for (const Entry& entry : latest_)
    if (std::ranges::equal(entry.processes, badges, {}, {}, &Badge::process)) return entry.roster;

  constexpr std::size_t most_kept = 8;
  if (latest_.size() == most_kept) latest_.pop_back();
  std::vector<ProcessId> processes(badges.size());
  std::ranges::transform(badges, processes.begin(), &Badge::process);
  auto roster = std::make_shared<Roster>(context, context.directory().members(processes, rank));
  latest_.push_front({std::move(processes), roster});
  return roster;
}

}  // namespace ucg
