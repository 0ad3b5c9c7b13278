// The one piece of shared memory that a process writes, and that its neighbours read.
#pragma once

#include <ucp/api/ucp_def.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "transport/early_queue.hpp"
#include "transport/header.hpp"
#include "transport/shm/copy.hpp"
#include "transport/shm/doorbell.hpp"
#include "transport/shm/peer_heaps.hpp"
#include "transport/shm/slot_pool.hpp"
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

// The receiver has begun on a message that asked first, or has read one from its sender's memory.
struct Reply {
  Tag tag;
  std::uint32_t call;
  bool refused;  // it could not read the message
  // Where the sender of a mapped message is to write its last bytes, if anywhere.
  bool nontemporal = false;
  HeapBuffer tail{};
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

// The slots follow it, the common ones first.
struct alignas(4096) ArenaMemory {
  static constexpr std::size_t slot_bytes = 32 << 10U;
  // Further neighbours use the transport.
  static constexpr std::size_t ring_count = SlotCounts::most_neighbors;

  static constexpr std::size_t bytes_with(const SlotCounts& counts) {
    return sizeof(ArenaMemory) + (counts.total() * slot_bytes);
  }
  std::byte* slot(Slot index) {
    return reinterpret_cast<std::byte*>(this + 1) + (index * slot_bytes);
  }
  const std::byte* slot(Slot index) const { return const_cast<ArenaMemory*>(this)->slot(index); }

  SlotCounts slots;
  alignas(line_bytes) std::atomic<int> cpu;  // on which the owner was last seen
  // The owner has set aside all that it will, so each new message must begin by asking.
  alignas(line_bytes) std::atomic<bool> congested;
  Doorbell::Sign doorbell;
  std::array<Ring, ring_count> rings;
};

// The pages of a neighbour's ring and slots are touched only when used, so most cost nothing.
class Arena {
 public:
  // Throws if UCP cannot allocate.
  explicit Arena(const Worker& worker, const SlotCounts& slots = {});

  ArenaMemory& memory() const { return *memory_; }
  // If shared memory has run out, UCP gives private memory instead.
  bool is_private() const;
  // What a neighbour needs for an Attachment.
  std::vector<std::byte> key() const;

  // For a process that has just given up its CPU, and may have come back on another.
  void note_cpu();
  bool oversubscribed = false;  // neighbours take turns on CPUs

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the constructor sets it
  Doorbell& doorbell() { return *doorbell_; }

  // A cleared ring, or null if all are taken.
  Ring* take_ring();
  // Its reader must be gone.
  void give_back(const Ring& ring) { taken_rings_[&ring - memory_->rings.data()] = false; }

  // For what the channels set aside. Call `note_congestion` after a change.
  EarlyMemory& early_memory() { return early_memory_; }
  void note_congestion();

  SlotPool& common_slots() { return pools_.front(); }
  unsigned common_slot_count() const { return common_count_; }
  // Those that only the reader of this ring uses. Null if it has none.
  SlotPool* slots_of(const Ring& ring);

  // A slot is lent to each cell that points at it, and is free when all have given it back.
  // The pool must have a free one, which then holds `data`.
  Slot fill_slot(SlotPool& pool, const Region& data, std::uint64_t stamp, SlotWriter& writer);
  // Lends again the common slot that was filled from `data` under this stamp, if there still is
  // one. Returns no_slot otherwise.
  Slot share_slot(const Region& data, std::uint64_t stamp);
  // Takes the first lines of the pool's next slot from their last reader, ahead of the write.
  void claim_next_slot(const SlotPool& pool, std::size_t bytes) const;
  void give_back(Slot slot) {
    if (Loan& loan = loans_[slot]; --loan.borrowers == 0) loan.pool->give_back(slot);
  }

 private:
  struct Loan {
    Region source;
    std::uint64_t stamp = 0;
    SlotPool* pool = nullptr;
    std::uint32_t borrowers = 0;
  };

  Slot lend(Slot slot);

  ucp_context_h context_;
  std::unique_ptr<ucp_mem, std::function<void(ucp_mem_h)>> mapping_;
  ArenaMemory* memory_;
  std::optional<Doorbell> doorbell_;
  std::array<bool, ArenaMemory::ring_count> taken_rings_{};
  EarlyMemory early_memory_;
  std::vector<SlotPool> pools_;  // the common one, and then one for each of the first rings
  std::vector<Loan> loans_;      // by slot
  unsigned common_count_;
  Slot latest_shared_ = 0;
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
