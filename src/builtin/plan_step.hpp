// A step of a schedule, with what its executor would otherwise work out in every call.
#pragma once

#include <cstdint>

#include "algorithms/schedule.hpp"

namespace ucg {

class Channel;
class Link;

struct PlanStep : Step {
  bool operator==(const PlanStep&) const = default;

  Link* link = nullptr;        // none if the step is local
  Channel* channel = nullptr;  // the link's, once it is open
  // The round's messages, or 0 if neither end is to write to the other's memory.
  std::uint32_t load = 0;
  bool shared = false;        // the send before or after this one has the same data
  bool is_exchanged = false;  // the send's round also has a message from its peer
  bool last_use = false;      // no later step touches the target, or what is sent
  // A fold whose result is at once sent back to its peer can leave it in the peer's slots, which
  // saves a copy. Set on that fold, and on a send that may well be the one that it folds.
  bool returns_slots = false;
  // The round awaits all other members, and they take turns on CPUs.
  bool awaits_oversubscribed = false;
};

}  // namespace ucg
