#include "transport/shm/arena.hpp"

#include <sched.h>
#include <ucp/api/ucp.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "transport/shm/mappings.hpp"
#include "util/error.hpp"

namespace ucg {

static_assert(sizeof(Cell) == 384 && offsetof(Cell, payload) == 32 &&
              std::atomic<std::uint16_t>::is_always_lock_free);
static_assert(ArenaMemory::slot_count == 64, "Arena::free_ has a bit for each slot");

Arena::Arena(const Worker& worker) : context_(worker.context()) {
  const ucp_mem_map_params_t params{
      .field_mask = UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_FLAGS,
      .length = sizeof(ArenaMemory) + alignof(ArenaMemory),
      .flags = UCP_MEM_MAP_ALLOCATE};
  ucp_mem_h mapping = nullptr;
  check(ucp_mem_map(context_, &params, &mapping), "allocate shared memory");
  mapping_ = {mapping, [context = context_](ucp_mem_h it) { ucp_mem_unmap(context, it); }};

  ucp_mem_attr_t found{.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS | UCP_MEM_ATTR_FIELD_LENGTH};
  check(ucp_mem_query(mapping, &found), "locate shared memory");
  memory_ = static_cast<ArenaMemory*>(
      std::align(alignof(ArenaMemory), sizeof(ArenaMemory), found.address, found.length));
  // Or the first large messages would each stop for page faults.
  std::memset(memory_->slots.data(), 0, sizeof memory_->slots);
  std::construct_at(&memory_->cpu, sched_getcpu());
  std::construct_at(&memory_->congested, false);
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

// Taking them in turn lets a slot leave its last reader's cache before it is written again.
Arena::Slot Arena::next_free_slot() const {
  return static_cast<Slot>((next_ + std::countr_zero(std::rotr(free_, next_))) %
                           ArenaMemory::slot_count);
}

void Arena::claim_next_slot(std::size_t bytes) const {
  if (free_ == 0) return;
  std::byte* slot = memory_->slots[next_free_slot()].data();
  for (std::size_t at = 0; at < bytes; at += 64) __builtin_prefetch(slot + at, 1);
}

Arena::Slot Arena::fill_slot(const Region& data, std::uint64_t stamp, SlotWriter& writer) {
  if (free_ == 0) return no_slot;
  const Slot slot = next_free_slot();
  // Where ranks share CPUs, their slots would push each other out of the caches.
  next_ = oversubscribed && stamp == 0 ? 0 : slot + 1;
  writer.write(memory_->slots[slot].data(), data);
  loans_[slot] = {.source = data, .stamp = stamp};
  return lend(slot);
}

Arena::Slot Arena::share_slot(const Region& data, std::uint64_t stamp) {
  for (std::size_t age = 1; age <= loans_.size(); ++age) {
    const std::size_t slot = (next_ - age) % loans_.size();
    const Loan& loan = loans_[slot];
    if (loan.stamp == stamp && loan.source == data) return lend(static_cast<Slot>(slot));
  }
  return no_slot;
}

Arena::Slot Arena::lend(Slot slot) {
  ++loans_[slot].borrowers;
  free_ &= ~(std::uint64_t{1} << slot);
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
