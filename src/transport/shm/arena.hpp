// The one piece of shared memory that a process writes, and that its neighbours read.
#pragma once

#include <ucp/api/ucp_def.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "transport/early_queue.hpp"
#include "transport/header.hpp"
#include "transport/shm/copy.hpp"
#include "transport/ucp/worker.hpp"

namespace ucg {

// Two lines on x86, whose prefetcher pairs them, and one on some Arm servers.
inline constexpr std::size_t line_bytes = 128;

// One fragment of a message. The first 32 bytes of its payload arrive in the same line as its flag.
// With Protocol::slot, the payload is the slot's index.
struct alignas(line_bytes) Cell {
  static constexpr std::size_t capacity = 352;

  [[no_unique_address]] Header header;  // so that the next fields may use its padding
  Protocol protocol;
  std::uint16_t length;
  std::uint16_t acknowledged;           // a free ride for Ring::acknowledged
  std::atomic<std::uint16_t> sequence;  // written last: the cell's number, from 1
  std::array<std::byte, capacity> payload;
};

// To a request to send or a single copy: the receiver has begun on the message, or has copied it.
struct Reply {
  Tag tag;
  std::uint32_t call;
  bool refused;  // a single copy failed
};

// What one process tells one neighbour. Replies travel apart, so that data is never in their way.
struct Ring {
  static constexpr std::uint16_t depth = 32;
  static constexpr std::uint16_t reply_depth = 4;

  std::array<Cell, depth> cells;
  // How many of the neighbour's cells, and of its replies, this process has finished with.
  alignas(line_bytes) std::atomic<std::uint16_t> acknowledged;
  std::atomic<std::uint16_t> replies_taken;
  alignas(line_bytes) std::atomic<std::uint16_t> replies_posted;
  std::array<Reply, reply_depth> replies;
};

struct ArenaMemory {
  static constexpr std::size_t slot_bytes = 32 << 10U;
  static constexpr std::size_t slot_count = 64;
  static constexpr std::size_t ring_count = 512;  // further neighbours use the transport

  std::array<std::array<std::byte, slot_bytes>, slot_count> slots;
  alignas(line_bytes) std::atomic<int> cpu;  // on which the owner was last seen
  // The owner has set aside all that it will, so each new message must begin by asking.
  alignas(line_bytes) std::atomic<bool> congested;
  std::array<Ring, ring_count> rings;
};

// A ring's pages are touched only when it is taken, so most of them usually cost nothing.
class Arena {
 public:
  using Slot = std::uint8_t;
  static constexpr Slot no_slot = 0xff;

  // Throws if UCP cannot allocate.
  explicit Arena(const Worker& worker);

  ArenaMemory& memory() const { return *memory_; }
  // If shared memory has run out, UCP gives private memory instead.
  bool is_private() const;
  // What a neighbour needs for an Attachment.
  std::vector<std::byte> key() const;

  // For a process that has just given up its CPU, and may have come back on another.
  void note_cpu();
  bool oversubscribed = false;  // neighbours take turns on CPUs

  // A cleared ring, or null if all are taken.
  Ring* take_ring();
  // Its reader must be gone.
  void give_back(const Ring& ring) { taken_rings_[&ring - memory_->rings.data()] = false; }

  // For what the channels set aside. Call `note_congestion` after a change.
  EarlyMemory& early_memory() { return early_memory_; }
  void note_congestion();

  // A slot is lent to each cell that points at it, and is free when all have given it back.
  // Returns no_slot if none is free; otherwise the slot now holds `data`.
  Slot fill_slot(const Region& data, std::uint64_t stamp, SlotWriter& writer);
  // Lends again the slot that was filled from `data` under this stamp, if there still is one.
  Slot share_slot(const Region& data, std::uint64_t stamp);
  // Takes the first lines of the next slot from their last reader, ahead of the write.
  void claim_next_slot(std::size_t bytes) const;
  void give_back(Slot slot) {
    if (--loans_[slot].borrowers == 0) free_ |= std::uint64_t{1} << slot;
  }
  bool has_free_slot() const { return free_ != 0; }

 private:
  struct Loan {
    Region source;
    std::uint64_t stamp = 0;
    std::uint32_t borrowers = 0;
  };

  Slot next_free_slot() const;
  Slot lend(Slot slot);

  ucp_context_h context_;
  std::unique_ptr<ucp_mem, std::function<void(ucp_mem_h)>> mapping_;
  ArenaMemory* memory_;
  int next_ = 0;
  std::array<bool, ArenaMemory::ring_count> taken_rings_{};
  EarlyMemory early_memory_;
  std::uint64_t free_ = ~std::uint64_t{0};  // a bit for each slot
  std::array<Loan, ArenaMemory::slot_count> loans_;
};

// A neighbour's arena, mapped into this process.
class Attachment {
 public:
  Attachment(const UcpEndpoint& endpoint, std::span<const std::byte> key, std::uint64_t address);

  // Null if the two processes turn out to share no memory.
  const ArenaMemory* memory() const { return memory_; }

 private:
  std::unique_ptr<ucp_rkey, void (*)(ucp_rkey_h)> key_;
  const ArenaMemory* memory_ = nullptr;
};

}  // namespace ucg
