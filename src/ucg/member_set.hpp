// What groups with the same members in the same order share, so that a duplicate starts warm.
#pragma once

#include <deque>
#include <memory>
#include <numeric>
#include <vector>

#include "builtin/module.hpp"
#include "ucg/decisions.hpp"
#include "ucg/wireup/peer_table.hpp"
#include "util/hash.hpp"

namespace ucg {

struct MemberSet {
  MemberSet(Context& context, std::vector<ProcessId> its_processes, Members its_members)
      : processes(std::move(its_processes)),
        hash(std::accumulate(processes.begin(), processes.end(), std::uint64_t{0}, hash_combine)),
        members(std::move(its_members)),
        decisions(context, members) {}

  const std::vector<ProcessId> processes;  // by rank
  const std::uint64_t hash;                // of those
  const Members members;
  Decisions decisions;
};

// Keeps the latest few, also after their groups are gone.
class MemberSetCache {
 public:
  // The processes must be in the PeerTable.
  std::shared_ptr<MemberSet> find(Context& context, std::vector<ProcessId> processes, Rank rank);
  // Keeps only those that a group has.
  void drop_unused() {
    std::erase_if(latest_,
                  [](const std::shared_ptr<MemberSet>& it) { return it.use_count() == 1; });
  }

 private:
  std::deque<std::shared_ptr<MemberSet>> latest_;
};

}  // namespace ucg
