// What every fragment of every message says about itself, in shared memory and on a transport.
#pragma once

#include <cstdint>

namespace ucg {

// A group's id plus the number of one of its streams. Ids are random, and so lie far apart.
using Tag = std::uint64_t;

inline constexpr std::uint32_t stream_limit = 1U << 24U;
// Segments that are in flight together have tags that lie `stream_limit` apart.
inline constexpr std::uint32_t tags_of_stream = 4;
inline constexpr std::uint64_t message_bytes_limit = std::uint64_t{1} << 56U;

struct Header {
  Tag tag = 0;
  // The size of the sender's whole call, or of the message where only its two ends know that.
  std::uint64_t bytes = 0;
  std::uint32_t call = 0;       // on the stream; wraps around
  std::uint32_t signature = 0;  // a hash of all else that shapes the schedule
  std::uint8_t segment = 0;     // wraps around

  bool operator==(const Header&) const = default;

  // Field by field, since a wider load of what has just been stored waits for all earlier stores.
  void copy_to(Header& other) const {
    other.tag = tag;
    other.bytes = bytes;
    other.call = call;
    other.signature = signature;
    other.segment = segment;
  }
};

// Of a message between two members. Its tag is a hash, so two other fields tell its group.
constexpr Header message_header(Tag group, Tag tag) {
  return {.tag = tag,
          .call = static_cast<std::uint32_t>(group >> 32U),
          .signature = static_cast<std::uint32_t>(group)};
}

constexpr bool belongs_to(const Header& header, Tag group) {
  return header.tag - group < Tag{stream_limit} * tags_of_stream ||
         (Tag{header.call} << 32U | header.signature) == group;
}

constexpr bool is_before(std::uint32_t call, std::uint32_t other) {
  return static_cast<std::int32_t>(call - other) < 0;
}

// How a fragment travels. Those up to `packet` bring their data along.
enum class Protocol : std::uint8_t {
  cell,             // in shared memory, beside its flag
  slot,             // in a slot of the sender's arena
  returnable_slot,  // the same, and the receiver may write its next message there
  returned_slot,    // in such a slot of the receiver's arena
  packet,           // on the transport
  single_copy,      // the data is a ProcessBuffer, which the receiver copies and answers
  mapped,           // the data is a MappedOffer, which the receiver reads in place and answers
  written,          // the data says how many bytes of that message its sender has written in place
  rendezvous,       // the receiver fetches it through the transport
  request_to_send,  // no data: the sender goes on once the receiver has answered
};

}  // namespace ucg
