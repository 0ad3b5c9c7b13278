// What groups with the same members in the same order share, so that a duplicate starts warm.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "builtin/component.hpp"
#include "ucg/decisions.hpp"
#include "ucg/directory.hpp"

namespace ucg {

struct Roster {
  Roster(Context& context, Members its_members)
      : members(std::move(its_members)), decisions(context, members) {}

  const Members members;
  Decisions decisions;
};

// Keeps the latest few, also after their groups are gone.
class Rosters {
 public:
  // The processes must have met.
  std::shared_ptr<Roster> find(Context& context, std::span<const Badge> badges, Rank rank);

 private:
  struct Entry {
    std::vector<ProcessId> processes;
    std::shared_ptr<Roster> roster;
  };

  std::deque<Entry> latest_;
};

}  // namespace ucg
