// The 64 bits that keep one stream of messages apart from all others.
//
//   bit 63      bits 24-62   bits 0-23
//   greeting    sender id    lane
//
// A process gives each member of each of its groups a sender id of its own, and never reuses one.
// A lane is a sequence of collectives that run in order, so its messages match in order.
#pragma once

#include <cstdint>

namespace ucg {

using Tag = std::uint64_t;

inline constexpr Tag lane_limit = Tag{1} << 24U;
inline constexpr Tag sender_id_limit = Tag{1} << 39U;
inline constexpr Tag greeting_bit = Tag{1} << 63U;  // with the sender's process id, never 0
inline constexpr Tag notice_tag = greeting_bit;

constexpr Tag sender_tag(std::uint64_t sender_id) { return sender_id * lane_limit; }

// What the two ends of a link put on one lane's messages.
struct TagPair {
  Tag out = 0, in = 0;
};

}  // namespace ucg
