#include "transport/shm/arena.hpp"

#include <sched.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "util/error.hpp"

namespace ucg {

static_assert(sizeof(Cell) == 384 && sizeof(PostedReply) == 64 && offsetof(Cell, payload) == 32 &&
              std::atomic<std::uint16_t>::is_always_lock_free);

namespace {

ArenaMemory* memory_in(const Segment& segment) {
  if (!segment.mapping) throw Error(UCS_ERR_SHMEM_SEGMENT, "cannot allocate shared memory");
  return reinterpret_cast<ArenaMemory*>(segment.mapping.get());
}

}  // namespace

Arena::Arena(ProcessId owner, const SlotCounts& slots)
    : segment_(Segment::create(ArenaMemory::bytes_with(slots))),
      memory_(memory_in(segment_)),
      doorbell_(memory_->doorbell),
      pools_{{0, slots.common}},
      loans_(slots.total()),
      common_count_(slots.common) {
  for (std::uint32_t first = slots.common; first < slots.total(); first += slots.each)
    pools_.emplace_back(first, slots.each);
  // Or the first large messages would each stop for page faults.
  std::memset(memory_->slot(0), 0, slots.common * ArenaMemory::slot_bytes);
  memory_->owner = owner;
  memory_->slots = slots;
  memory_->cpu = sched_getcpu();
}

void Arena::note_cpu() {
  // Neighbours keep the line for as long as it is not written.
  if (const int cpu = sched_getcpu(); cpu != std::exchange(cpu_, cpu))
    memory_->cpu.store(cpu, std::memory_order_relaxed);
}

Ring* Arena::take_ring() {
  auto* const taken = std::ranges::find(taken_rings_, false);
  if (taken == taken_rings_.end()) memory_->is_full = true;
  if (memory_->is_full) return nullptr;
  *taken = true;
  const auto index = static_cast<std::uint32_t>(taken - taken_rings_.begin());
  if (index >= memory_->greetings_used) memory_->greetings_used = index + 1;
  return &memory_->rings[index];
}

void Arena::give_back(Ring& ring) {
  memory_->greetings[index_of(ring)].reader = 0;
  taken_rings_[index_of(ring)] = false;
  std::construct_at(&ring);
}

void Arena::note_congestion() {
  constexpr std::size_t most_set_aside = 8 << 20U;
  const bool congested = early_memory_.in_use() > most_set_aside;
  if (congested != memory_->congested.load(std::memory_order_relaxed))
    memory_->congested.store(congested, std::memory_order_relaxed);
}

SlotPool* Arena::slots_of(const Ring& ring) {
  const std::size_t index = 1 + index_of(ring);
  return index < pools_.size() ? &pools_[index] : nullptr;
}

void Arena::claim_next_slot(const SlotPool& pool, std::size_t bytes) const {
  if (!pool.has_free_slot()) return;
  std::byte* slot = memory_->slot(pool.next_free_slot());
  for (std::size_t at = 0; at < bytes; at += 64) __builtin_prefetch(slot + at, 1);
}

Slot Arena::fill_slot(SlotPool& pool, const Region& data, std::uint64_t stamp, SlotWriter& writer) {
  const Slot slot = pool.next_free_slot();
  // Where ranks share CPUs, their slots would push each other out of the caches.
  if (oversubscribed && stamp == 0)
    pool.start_again();
  else
    pool.go_on_after(slot);
  writer.write(memory_->slot(slot), data);
  loans_[slot] = {.source = data, .stamp = stamp, .pool = &pool};
  if (stamp != 0 && slot < common_count_) latest_shared_ = slot;
  return lend(slot);
}

Slot Arena::fill_returnable_slot(SlotPool& pool, const Region& data) {
  const Slot slot = pool.first_free_slot();
  data.pack(memory_->slot(slot));
  loans_[slot] = {.source = data, .pool = &pool};
  return lend(slot);
}

Slot Arena::share_slot(const Region& data, std::uint64_t stamp) {
  Slot slot = latest_shared_;
  for (std::size_t age = 0; age < common_count_; ++age) {
    if (const Loan& loan = loans_[slot]; loan.stamp == stamp && loan.source == data)
      return lend(slot);
    slot = (slot == 0 ? common_count_ : slot) - 1;
  }
  return no_slot;
}

Slot Arena::lend(Slot slot) {
  Loan& loan = loans_[slot];
  ++loan.borrowers;
  loan.pool->take(slot);
  return slot;
}

}  // namespace ucg
