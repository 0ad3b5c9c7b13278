#include "transport/shm/arena.hpp"

#include <sched.h>
#include <ucp/api/ucp.h>

#include <algorithm>
#include <cstring>

#include "transport/shm/mappings.hpp"
#include "util/error.hpp"

namespace ucg {

static_assert(sizeof(Cell) == 384 && offsetof(Cell, payload) == 32 &&
              std::atomic<std::uint16_t>::is_always_lock_free);

Arena::Arena(const Worker& worker, const SlotCounts& slots)
    : context_(worker.context()),
      pools_{{0, slots.common}},
      loans_(slots.total()),
      common_count_(slots.common) {
  for (std::uint32_t first = slots.common; first < slots.total(); first += slots.each)
    pools_.emplace_back(first, slots.each);
  const std::size_t bytes = ArenaMemory::bytes_with(slots);
  const ucp_mem_map_params_t params{
      .field_mask = UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_FLAGS,
      .length = bytes + alignof(ArenaMemory),
      .flags = UCP_MEM_MAP_ALLOCATE};
  ucp_mem_h mapping = nullptr;
  check(ucp_mem_map(context_, &params, &mapping), "allocate shared memory");
  mapping_ = {mapping, [context = context_](ucp_mem_h it) { ucp_mem_unmap(context, it); }};

  ucp_mem_attr_t found{.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS | UCP_MEM_ATTR_FIELD_LENGTH};
  check(ucp_mem_query(mapping, &found), "locate shared memory");
  memory_ = static_cast<ArenaMemory*>(
      std::align(alignof(ArenaMemory), bytes, found.address, found.length));
  // Or the first large messages would each stop for page faults.
  std::memset(memory_->slot(0), 0, slots.common * ArenaMemory::slot_bytes);
  memory_->slots = slots;
  std::construct_at(&memory_->cpu, sched_getcpu());
  std::construct_at(&memory_->congested, false);
  doorbell_.emplace(memory_->doorbell);
}

bool Arena::is_private() const { return is_mapped_privately(memory_); }

std::vector<std::byte> Arena::key() const {
  void* key = nullptr;
  std::size_t length = 0;
  check(ucp_rkey_pack(context_, mapping_.get(), &key, &length), "describe shared memory");
  const std::unique_ptr<void, void (*)(void*)> owned(key, ucp_rkey_buffer_release);
  const auto* bytes = static_cast<const std::byte*>(key);
  return {bytes, bytes + length};
}

void Arena::note_cpu() {
  // Neighbours keep the line for as long as it is not written.
  if (const int cpu = sched_getcpu(); cpu != memory_->cpu.load(std::memory_order_relaxed))
    memory_->cpu.store(cpu, std::memory_order_relaxed);
}

Ring* Arena::take_ring() {
  auto* const taken = std::ranges::find(taken_rings_, false);
  if (taken == taken_rings_.end()) return nullptr;
  *taken = true;
  return std::construct_at(&memory_->rings[taken - taken_rings_.begin()]);
}

void Arena::note_congestion() {
  constexpr std::size_t most_set_aside = 8 << 20U;
  const bool congested = early_memory_.in_use() > most_set_aside;
  if (congested != memory_->congested.load(std::memory_order_relaxed))
    memory_->congested.store(congested, std::memory_order_relaxed);
}

SlotPool* Arena::slots_of(const Ring& ring) {
  const std::size_t index = 1 + (&ring - memory_->rings.data());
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

Attachment::Attachment(const UcpEndpoint& endpoint, std::span<const std::byte> key,
                       std::uint64_t address)
    : key_(nullptr, ucp_rkey_destroy) {
  ucp_rkey_h unpacked = nullptr;
  if (ucp_ep_rkey_unpack(endpoint.handle(), key.data(), &unpacked) != UCS_OK) return;
  key_.reset(unpacked);
  void* mapped = nullptr;
  if (ucp_rkey_ptr(unpacked, address, &mapped) == UCS_OK)
    memory_ = static_cast<const ArenaMemory*>(mapped);
}

}  // namespace ucg
