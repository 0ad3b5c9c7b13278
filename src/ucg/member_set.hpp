// What groups with the same members in the same order share, so that a duplicate starts warm.
#pragma once

#include <deque>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include "builtin/module.hpp"
#include "ucg/decisions.hpp"
#include "ucg/wireup/peer_table.hpp"

namespace ucg {

struct MemberSet {
  // The processes must be in the PeerTable.
  MemberSet(Context& context, std::span<const ProcessId> its_processes, Rank rank);
  // Of this process alone.
  explicit MemberSet(Context& context);

  // If there are many members, a node keeps their list and their layout once.
  const std::shared_ptr<SharedTable> table;
  const std::pmr::vector<ProcessId> processes;  // by rank
  const std::uint64_t hash;                     // of those
  const Members members;
  Decisions decisions;
};

// Keeps the latest few, also after their groups are gone.
class MemberSetCache {
 public:
  std::shared_ptr<MemberSet> find(Context& context, std::span<const ProcessId> processes,
                                  Rank rank);
  // Keeps only those that a group has.
  void drop_unused() {
    std::erase_if(latest_,
                  [](const std::shared_ptr<MemberSet>& it) { return it.use_count() == 1; });
  }

 private:
  std::deque<std::shared_ptr<MemberSet>> latest_;
};

}  // namespace ucg
