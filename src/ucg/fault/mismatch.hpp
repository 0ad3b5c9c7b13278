// Says how two members' calls differ, from the little that their messages tell.
#pragma once

#include <optional>

#include "ucg/fault/notice.hpp"
#include "util/error.hpp"

namespace ucg {

struct CallOfMember {
  Rank rank;
  CallSummary summary;
};

// Nothing if the two calls can still end well.
std::optional<CallError> compare_calls(const CallOfMember& own, const CallOfMember& other,
                                       bool has_private_counts);

// For a member that waits for a message from one that has ended the call with this status.
CallError missing_message(Rank own, Rank other, ucs_status_t status);

}  // namespace ucg
