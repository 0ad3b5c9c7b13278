// The machine that the cost model assumes. Times are in nanoseconds.
//
// These are constants, not measurements, because every rank must reach the same choice.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ucg {

struct Medium {
  static constexpr double long_message_bytes = 512;

  constexpr double time_at_one_end(double bytes) const {
    return per_message + bytes * per_byte +
           per_long_message * std::min(1.0, bytes / long_message_bytes);
  }
  constexpr double time_of_node(double bytes) const {
    return node_per_message + bytes * node_per_byte;
  }

  double latency;
  // What each end spends.
  double per_message, per_byte;
  // On top of that, for a message too long to travel with its header.
  double per_long_message;
  // The limit that a node's ranks share: the network adapter, or the memory system.
  double node_per_message, node_per_byte;
  // The bytes at which a message's fixed costs no longer matter.
  std::uint64_t segment;
};

namespace machine {

inline constexpr Medium shared_memory{
    .latency = 100,
    .per_message = 40,
    .per_byte = 1 / 10.0,
    .per_long_message = 200,
    .node_per_message = 1,
    .node_per_byte = 1 / 100.0,
    .segment = 128U << 10U,
};

// Between ranks of a node that share no cache.
inline constexpr Medium distant_memory{
    .latency = 300,
    .per_message = 80,
    .per_byte = 1 / 8.0,
    .per_long_message = 400,
    .node_per_message = 4,
    .node_per_byte = 1 / 100.0,
    .segment = shared_memory.segment,
};

inline constexpr Medium rdma{
    .latency = 2000,
    .per_message = 300,
    .per_byte = 1 / 5.0,
    .per_long_message = 0,
    .node_per_message = 50,
    .node_per_byte = 1 / 12.5,
    .segment = 512U << 10U,
};

inline constexpr Medium tcp{
    .latency = 8000,
    .per_message = 4000,
    .per_byte = 1 / 4.0,
    .per_long_message = 0,
    .node_per_message = 500,
    .node_per_byte = 1 / 5.0,
    .segment = 512U << 10U,
};

inline constexpr double per_copy = 10;
inline constexpr double copy_per_byte = 1 / 15.0;
// Scratch that outgrows a pass comes from fresh pages.
inline constexpr double scratch_per_byte = 1 / 4.0;
// On top of receiving the bytes.
inline constexpr double reduce_per_byte = 1 / 20.0;
// The same where the fold replaces the copy out of a slot, and memory keeps up.
inline constexpr double slot_reduce_per_byte = 1 / 40.0;
// Where ranks take turns on a CPU, each wait costs one of these for each of them.
inline constexpr double context_switch = 2000;

// The most segments that a pass covers when its messages hold many blocks.
inline constexpr std::uint64_t segments_per_pass = 8;

}  // namespace machine
}  // namespace ucg
