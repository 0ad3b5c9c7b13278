// The machine that the cost model assumes where it knows no better. Times are in nanoseconds.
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
  // Inside a node, the fragments of one message already keep both of its ends at work.
  std::uint32_t segments_in_flight = 1;
  // Unless it is 0, a longer message costs as much as its packets would alone. So a longer block
  // would only fill a pipeline later.
  std::uint64_t packet = 0;
  // What a long message loses where flows meet, on top of machine::incast.
  Fixed long_incast = 0;
  // What any message loses there besides, among more than machine::few_nodes.
  Fixed wide_incast = 0;
  // Unless it is 0, the most bytes of a rank's pass if they go to many peers at once.
  std::uint64_t pass_to_all = 0;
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
    .segments_in_flight = 3,  // to receive, to fold and to send
};

inline constexpr Medium tcp{
    .latency = 8000,
    .per_message = 4000,
    .per_byte = Fixed(1) / 4,
    .per_long_message = 0,
    .node_per_message = 500,
    .node_per_byte = Fixed(1) / 5,
    .segment = 512U << 10U,
    .segments_in_flight = 2,  // and the kernel's buffers hold more
    .long_incast = Fixed(1) / 2,
    .wide_incast = Fixed(1) / 8,
};

// Where the link is slower than a CPU, it has a queue, in which every step of a rendezvous waits.
// So a segment is then an eager message, although that is copied once more. Only a rendezvous can
// use several devices, so a node that has them keeps it.
inline constexpr std::uint64_t segment_on_slow_tcp = 256U << 10U;
// Connections share such a link unevenly, and the last to end would not fill it. Short passes keep
// them level.
inline constexpr std::uint64_t pass_to_all_on_slow_tcp = 512U << 10U;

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
// With more ranks than this on each CPU, little of a rank stays in the caches between its turns.
inline constexpr std::uint32_t most_cached_ranks = 8;
// It then takes so much longer to hear from a peer that is not one of its usual few.
inline constexpr Fixed cold_peer = 1000;

// Other jobs and oversubscribed switches take much of a link's nominal rate, so a forecast adds
// this share of its time on the wire. Of two near ties, `auto` thus takes the one that needs it
// less.
inline constexpr Fixed nominal_congestion = 1;
inline constexpr Fixed measured_congestion = Fixed(1) / 16;

// Where all ranks send, and not just to one fixed peer each, flows meet at their receivers.
inline constexpr Fixed incast = Fixed(9) / 8;
// A message's first bytes fit the buffers on its way, and are spared Medium::long_incast.
inline constexpr Fixed buffered_bytes = 256U << 10U;
inline constexpr std::uint32_t few_nodes = 8;

// The most segments that a pass covers when its messages hold many blocks.
inline constexpr std::uint64_t segments_per_pass = 8;
// A pass holds at least a cache line for each rank, and an algorithm may need three passes.
inline constexpr std::uint64_t memory_per_rank = 256;
// Where a call has a block for each rank, an algorithm that holds all of them can be ten times as
// fast as any other. So only a very large call does without it.
inline constexpr std::uint64_t memory_for_blocks = 64U << 20U;
inline constexpr std::uint64_t memory_per_block = 64U << 10U;

}  // namespace machine

// The constants for one group, equal on all of its ranks.
struct Machine {
  Medium network;
  Medium shared_memory = machine::shared_memory, distant_memory = machine::distant_memory;
  Fixed context_switch = machine::context_switch;
  Fixed congestion = 0;
};

}  // namespace ucg
