#include "ucg/member_set.hpp"

#include <malloc.h>

#include <algorithm>
#include <numeric>

#include "ucg/context.hpp"
#include "util/hash.hpp"

namespace ucg {

MemberSet::MemberSet(Context& context, std::span<const ProcessId> its_processes, Rank rank)
    : table(table_for(its_processes.size(),
                      its_processes.size() * (sizeof(ProcessId) + Layout::most_bytes_a_rank))),
      processes(its_processes.begin(), its_processes.end(), memory_of(table)),
      hash(std::accumulate(processes.begin(), processes.end(), std::uint64_t{0}, hash_combine)),
      members(context.peers().members(processes, rank, memory_of(table))),
      decisions(context, members) {
  if (!table) return;
  context.peers().share(table, processes);
  malloc_trim(0);  // what it took to build
}

MemberSet::MemberSet(Context& context)
    : processes{context.peers().id()},
      hash(0),
      members{0, Layout(std::array{Place{.socket = 0}}), [](Rank) -> Link* { return nullptr; }},
      decisions(context, members) {}

std::shared_ptr<MemberSet> MemberSetCache::find(Context& context,
                                                std::span<const ProcessId> processes, Rank rank) {
  for (const std::shared_ptr<MemberSet>& member_set : latest_)
    if (std::ranges::equal(member_set->processes, processes)) return member_set;

  constexpr std::size_t most_kept = 8;
  if (latest_.size() == most_kept) latest_.pop_back();
  return latest_.emplace_front(std::make_shared<MemberSet>(context, processes, rank));
}

}  // namespace ucg
