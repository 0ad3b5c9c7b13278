// The one piece of shared memory that a process writes, and that its neighbours read. They write
// only to a slot that it lends them for that, and to `mailbox_events`.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "transport/early_queue.hpp"
#include "transport/header.hpp"
#include "transport/inbox.hpp"
#include "transport/shm/copy.hpp"
#include "transport/shm/doorbell.hpp"
#include "transport/shm/peer_heaps.hpp"
#include "transport/shm/segment.hpp"
#include "transport/shm/slot_pool.hpp"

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

// It arrives in the line of its flag.
struct alignas(64) PostedReply {
  Reply reply;
  std::atomic<std::uint16_t> sequence;  // as a Cell's
};

// What one process tells one neighbour. Replies travel apart, so that data is never in their way.
struct Ring {
  static constexpr std::uint16_t depth = 32;
  static constexpr std::uint16_t reply_depth = 16;

  std::array<Cell, depth> cells;
  // How many of the neighbour's cells, and of its replies, this process has finished with.
  alignas(line_bytes) std::atomic<std::uint16_t> acknowledged;
  std::atomic<std::uint16_t> replies_taken;
  alignas(line_bytes) std::array<PostedReply, reply_depth> replies;
};

// Tells a neighbour which ring and mailbox are for it: those with this index.
struct Greeting {
  std::atomic<ProcessId> reader;  // written last; 0 while the ring is free
  bool has_attached, reads_your_memory;
  std::atomic<std::uint16_t> notices_posted, notices_taken;
};

// Notices travel apart from data, which their reader may not be ready for.
using Mailbox = std::array<Control, 32>;

// Names a SharedTable of the owner's.
struct TableEntry {
  std::atomic<std::uint64_t> hash;  // written last; 0 while the entry is free
  SegmentKey key;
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

  ProcessId owner;
  SlotCounts slots;
  std::atomic<std::uint32_t> greetings_used;  // no later one has ever had a reader
  std::atomic<bool> is_full;                  // no further neighbour will be greeted
  alignas(line_bytes) std::atomic<int> cpu;   // on which the owner was last seen
  // The owner has set aside all that it will, so each new message must begin by asking.
  alignas(line_bytes) std::atomic<bool> congested;
  Doorbell::Sign doorbell;
  // Rises whenever a mailbox needs a look, which saves a cache miss for each of the others.
  alignas(line_bytes) std::atomic<std::uint64_t> mailbox_events;
  alignas(line_bytes) std::array<Greeting, ring_count> greetings;
  std::array<TableEntry, 64> tables;
  std::array<Ring, ring_count> rings;
  std::array<Mailbox, ring_count> mailboxes;
};

// The pages of a neighbour's ring and slots are touched only when used, so most cost nothing.
class Arena {
 public:
  // Throws Error if the host has no shared memory left.
  explicit Arena(ProcessId owner, const SlotCounts& slots = {});

  ArenaMemory& memory() const { return *memory_; }
  const SegmentKey& key() const { return segment_.key; }

  // For a process that has just given up its CPU, and may have come back on another.
  void note_cpu();
  bool oversubscribed = false;  // neighbours take turns on CPUs

  Doorbell& doorbell() { return doorbell_; }

  // A cleared ring. Null if all are taken, and from then on.
  Ring* take_ring();
  // Its reader must be gone.
  void give_back(Ring& ring);
  std::size_t index_of(const Ring& ring) const { return &ring - memory_->rings.data(); }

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
  // The same, for a slot that will come back. This process is then its last reader.
  Slot fill_returnable_slot(SlotPool& pool, const Region& data);
  // Lends again the common slot that was filled from `data` under this stamp, if there still is
  // one. Returns no_slot otherwise.
  Slot share_slot(const Region& data, std::uint64_t stamp);
  // Takes the first lines of the pool's next slot from their last reader, ahead of the write.
  void claim_next_slot(const SlotPool& pool, std::size_t bytes) const;
  Slot lend(Slot slot);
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

  int cpu_ = -1;
  Segment segment_;
  ArenaMemory* memory_;
  Doorbell doorbell_;
  std::array<bool, ArenaMemory::ring_count> taken_rings_{};
  EarlyMemory early_memory_;
  std::vector<SlotPool> pools_;  // the common one, and then one for each of the first rings
  std::vector<Loan> loans_;      // by slot
  unsigned common_count_;
  Slot latest_shared_ = 0;
};

// Keeps returnable slots from other use, until all that may come back in them has been read.
class HeldSlots {
 public:
  HeldSlots() = default;
  HeldSlots(const HeldSlots&) = delete;
  HeldSlots& operator=(const HeldSlots&) = delete;
  ~HeldSlots() { release(); }

  bool is_full() const { return count_ == slots_.size(); }
  void hold(Arena& arena, Slot slot) {
    arena_ = &arena;
    slots_[count_++] = arena.lend(slot);
  }
  void release() {
    while (count_ > 0) arena_->give_back(slots_[--count_]);
  }

 private:
  Arena* arena_ = nullptr;
  std::array<Slot, 4> slots_{};  // for a segment
  std::size_t count_ = 0;
};

}  // namespace ucg
