// The machine that the cost model assumes. Times are in nanoseconds.
//
// These are constants, not measurements, because every rank must reach the same choice.
#pragma once

#include <algorithm>
#include <cstdint>

#include "algorithms/cost/fixed.hpp"

namespace ucg {

struct Medium {
  static constexpr Fixed long_message_bytes = 512;

  constexpr Fixed time_at_one_end(Fixed bytes) const {
    return per_message + bytes * per_byte +
           per_long_message * std::min(bytes, long_message_bytes) / long_message_bytes;
  }
  constexpr Fixed time_of_node(Fixed bytes) const {
    return node_per_message + bytes * node_per_byte;
  }

  Fixed latency;
  // What each end spends.
  Fixed per_message, per_byte;
  // On top of that, for a message too long to travel with its header.
  Fixed per_long_message;
  // The limit that a node's ranks share: the network adapter, or the memory system.
  Fixed node_per_message, node_per_byte;
  // The bytes at which a message's fixed costs no longer matter.
  std::uint64_t segment;
};

namespace machine {

inline constexpr Medium shared_memory{
    .latency = 100,
    .per_message = 40,
    .per_byte = Fixed(1) / 10,
    .per_long_message = 200,
    .node_per_message = 1,
    .node_per_byte = Fixed(1) / 100,
    .segment = 128U << 10U,
};

// Between ranks of a node that share no cache.
inline constexpr Medium distant_memory{
    .latency = 300,
    .per_message = 80,
    .per_byte = Fixed(1) / 8,
    .per_long_message = 400,
    .node_per_message = 4,
    .node_per_byte = Fixed(1) / 100,
    .segment = shared_memory.segment,
};

inline constexpr Medium rdma{
    .latency = 2000,
    .per_message = 300,
    .per_byte = Fixed(1) / 5,
    .per_long_message = 0,
    .node_per_message = 50,
    .node_per_byte = Fixed(2) / 25,
    .segment = 512U << 10U,
};

inline constexpr Medium tcp{
    .latency = 8000,
    .per_message = 4000,
    .per_byte = Fixed(1) / 4,
    .per_long_message = 0,
    .node_per_message = 500,
    .node_per_byte = Fixed(1) / 5,
    .segment = 512U << 10U,
};

inline constexpr Fixed per_copy = 10;
inline constexpr Fixed copy_per_byte = Fixed(1) / 15;
// Scratch that outgrows a pass comes from fresh pages.
inline constexpr Fixed scratch_per_byte = Fixed(1) / 4;
// On top of receiving the bytes.
inline constexpr Fixed reduce_per_byte = Fixed(1) / 20;
// The same where the fold replaces the copy out of a slot, and memory keeps up.
inline constexpr Fixed slot_reduce_per_byte = Fixed(1) / 40;
// Where ranks take turns on a CPU, each wait costs one of these for each of them.
inline constexpr Fixed context_switch = 2000;

// The most segments that a pass covers when its messages hold many blocks.
inline constexpr std::uint64_t segments_per_pass = 8;
// A pass holds at least a cache line for each rank, and an algorithm may need three passes.
inline constexpr std::uint64_t memory_per_rank = 256;
// Where a call has a block for each rank, an algorithm that holds all of them can be ten times as
// fast as any other. So only a very large call does without it.
inline constexpr std::uint64_t memory_for_blocks = 64U << 20U;
inline constexpr std::uint64_t memory_per_block = 64U << 10U;

}  // namespace machine
}  // namespace ucg
