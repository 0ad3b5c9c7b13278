// What members tell each other, outside any schedule, about calls that do not go as planned.
#pragma once

#include <ucs/type/status.h>

#include <cstdint>

#include "topo/layout.hpp"
#include "util/hash.hpp"

namespace ucg {

// The same on all members.
struct CallId {
  std::uint64_t group = 0;
  std::uint64_t turn = 0;  // how many calls came before it on its stream
  std::uint32_t stream = 0;

  bool operator==(const CallId&) const = default;
  std::uint64_t hash() const { return hash_combine(hash_combine(group, stream), turn); }
};

// Enough for two members to see that they have not made the same call.
struct CallSummary {
  // As in the Header. Where counts are private: what the member sends to the other, and has room
  // for from it.
  std::uint64_t bytes = 0, room = 0;
  std::uint32_t signature = 0;
  bool compares = false;  // the call begins with a comparison of hints
  bool is_running = false;
};

struct Notice {
  enum class Kind : std::uint8_t {
    query,         // the sender has waited long for the receiver
    call_ended,    // the sender will send and receive no more in this call
    group_failed,  // nor in any other of the group
    blame,         // the receiver has kept the sender waiting for `summary.bytes` nanoseconds
  };
  static constexpr Rank nobody = ~Rank{0};

  CallId call;
  CallSummary summary;    // of a query
  Rank rank = nobody;     // the sender's; of a group's failure, the member that found it
  Rank subject = nobody;  // the member that is asked, or whose loss has failed the group
  ucs_status_t status = UCS_OK;
  Kind kind = Kind::query;
};

}  // namespace ucg
