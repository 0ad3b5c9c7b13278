// Fragments of messages between two processes of a node: a ring each way, with one writer each.
//
// All groups share the channel, so a group costs no shared memory. The wanted fragment is nearly
// always the next one, and is then used where it lies. Fragments that are in the way are set aside.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "transport/early_queue.hpp"
#include "transport/shm/arena.hpp"
#include "transport/shm/copy.hpp"
#include "util/polling.hpp"

namespace ucg {

// What a short message needs of it lies in its first two lines.
class alignas(line_bytes) Channel {
 public:
  // One slow neighbour must not hold all of the arena's slots.
  static constexpr unsigned slot_share = 8;
  // A message up to this long gains nothing by being cut into fragments.
  static constexpr std::size_t most_at_once = 8 << 10U;

  Channel(Arena& arena, Ring& out, const ArenaMemory& peer, const Ring& in)
      : arena_(arena),
        out_(out),
        peer_(peer),
        in_(in),
        own_slots_(arena.slots_of(out)),
        early_(arena.early_memory()) {}

  // Whatever sends a cell needs this to be true.
  bool has_room() { return unacknowledged() < Ring::depth || collect() < Ring::depth; }
  bool peer_is_congested() const { return peer_.congested.load(std::memory_order_relaxed); }
  unsigned slots_held() const { return slots_held_; }
  // Null if it has only the common ones.
  SlotPool* own_slots() const { return own_slots_; }
  SlotWriter& slot_writer() { return slot_writer_; }

  // Sends up to Cell::capacity bytes.
  void push(const Header& header, const Region& payload, Protocol protocol) {
    Cell& cell = out_.cells[pushed_ % Ring::depth];
    payload.pack(cell.payload.data());
    publish(cell, header, payload.size, protocol);
  }
  // For a protocol whose cell describes the message, and does not bring it.
  template <typename Value>
  void push_value(const Header& header, const Value& value, Protocol protocol) {
    push(header, Region::of(std::as_bytes(std::span(&value, 1))), protocol);
  }
  // Sends a borrowed slot, and gives it back when the neighbour has read it.
  void push_slot(const Header& header, Slot slot, std::size_t length,
                 Protocol protocol = Protocol::slot);
  // For the data that peek has just returned. Null unless its slot may be written, and sent back
  // as the next fragment for the neighbour.
  std::byte* returnable_slot(std::span<const std::byte> data);
  // Sends that slot back.
  void return_slot(const Header& header);

  // For a sender with time to spare, whose next message may be as long as its last.
  void claim_next_slot(std::size_t bytes) const {
    if (bytes > Cell::capacity && slot_writer_.will_cache(bytes))
      arena_.claim_next_slot(own_slots_ != nullptr ? *own_slots_ : arena_.common_slots(), bytes);
  }
  // As of the last time that each of the two gave up its CPU.
  bool shares_cpu() const {
    return peer_.cpu.load(std::memory_order_relaxed) ==
           arena_.memory().cpu.load(std::memory_order_relaxed);
  }

  // Frees the cells and slots that the neighbour has finished with; returns how many cells remain.
  std::uint16_t collect();
  // For a neighbour that is gone: takes back the slots that it holds.
  void abandon() { give_back_slots(pushed_); }
  // For a neighbour that no group needs: lets go of the pages of its slots.
  void unmap_slots();

  // The next fragment with this tag, if it has arrived. It lasts until the next peek or pop.
  std::optional<Fragment> peek(Tag tag) {
    if (early_.empty()) [[likely]] {
      const Cell* cell = head();
      if (cell == nullptr) return std::nullopt;
      if (cell->header.tag == tag) [[likely]]
        return fragment_in(*cell);
    }
    return search(tag);
  }
  // A line of the page on which the first fragments arrive.
  const void* incoming_line() const { return &in_; }
  // For a round with many sends, each of which would otherwise miss the caches in its turn.
  void prefetch_for_push() const {
    __builtin_prefetch(&peer_.congested);
    __builtin_prefetch(&out_.cells[pushed_ % Ring::depth], 1);
  }
  // These can arrive while a long message is being read.
  void prefetch_for_reply() const {
    __builtin_prefetch(&peer_.doorbell);
    __builtin_prefetch(&out_.acknowledged, 1);
    __builtin_prefetch(&out_.replies[replies_posted_ % Ring::reply_depth], 1);
  }
  void prefetch_head() const { __builtin_prefetch(&in_.cells[popped_ % Ring::depth]); }
  // While a short fragment is awaited, this has its later lines arrive with its flag, not after it.
  void expect(std::size_t length) const {
    constexpr std::size_t line = 64;
    if (offsetof(Cell, payload) + length <= line) return;
    cpu_relax();  // or a near reader would keep taking the lines from their writer
    const auto* cell = reinterpret_cast<const std::byte*>(&in_.cells[popped_ % Ring::depth]);
    for (std::size_t at = line; at < offsetof(Cell, payload) + length; at += line)
      __builtin_prefetch(cell + at);
  }
  // Discards the fragment that peek has just returned.
  void pop(Tag tag) {
    if (!early_.empty() && pop_early(tag)) return;
    pop_head();
    patience_ = full_patience;
  }

  // Has the next peek set aside whatever is in its way.
  void lose_patience() { patience_ = 0; }
  // Empties the incoming ring. Later peeks find the fragments as before.
  void set_all_aside();
  // Frees what has been set aside for a group that is gone.
  void discard_group(Tag group);

  // Returns false if there is no room yet.
  bool post_reply(const Reply& reply);
  std::optional<Reply> take_reply(const Header& header);

 private:
  // A fragment in the way usually belongs to a collective whose turn is about to come, so it is set
  // aside only after this many peeks in vain.
  static constexpr unsigned full_patience = 32;
  // Most short messages then touch one shared page at their receiver, not three. A sender can lack
  // room only while most of its ring is unread, and a slot is acknowledged at once.
  static constexpr unsigned acknowledged_together = Ring::depth / 4;

  std::uint16_t unacknowledged() const { return static_cast<std::uint16_t>(pushed_ - retired_); }

  void publish(Cell& cell, const Header& header, std::size_t length, Protocol protocol) {
    header.copy_to(cell.header);
    cell.length = static_cast<std::uint16_t>(length);
    cell.protocol = protocol;
    cell.acknowledged = popped_;
    cell.sequence.store(++pushed_, std::memory_order_release);
    wake_peer();
    if (pushed_ == 1) [[unlikely]]
      map_ring();
  }

  // After each write that the neighbour may be waiting for.
  void wake_peer() {
    if (peer_.doorbell.sleep.load(std::memory_order_relaxed) > ended_sleep_) [[unlikely]]
      ended_sleep_ = arena_.doorbell().ring(peer_.doorbell);
  }

  const Cell* head() const {
    const Cell& cell = in_.cells[popped_ % Ring::depth];
    const auto expected = static_cast<std::uint16_t>(popped_ + 1);
    return cell.sequence.load(std::memory_order_acquire) == expected ? &cell : nullptr;
  }

  Fragment fragment_in(const Cell& cell) {
    const std::byte* data = cell.payload.data();
    if (cell.protocol != Protocol::cell && cell.protocol <= Protocol::returned_slot) {
      if (!slots_mapped_) [[unlikely]]
        map_slots();
      Slot slot = 0;
      std::memcpy(&slot, data, sizeof slot);
      data = (cell.protocol == Protocol::returned_slot ? arena_.memory() : peer_).slot(slot);
    }
    return {&cell.header, {data, cell.length}, cell.protocol};
  }

  // A cell that was waiting when `collect` read the ring's own count may bring an older one.
  void pop_head() {
    const Cell& cell = in_.cells[popped_ % Ring::depth];
    if (stale_acknowledgements_ > 0)
      --stale_acknowledgements_;
    else
      retire(cell.acknowledged);
    if (++popped_ % acknowledged_together == 0 || cell.protocol != Protocol::cell) acknowledge();
  }

  void acknowledge() {
    out_.acknowledged.store(popped_, std::memory_order_release);
    wake_peer();
  }

  void retire(std::uint16_t acknowledged) {
    if (slots_held_ > 0) give_back_slots(acknowledged);
    retired_ = acknowledged;
  }

  void map_ring();
  void map_slots();
  void give_back_slots(std::uint16_t acknowledged);
  std::optional<Fragment> search(Tag tag);
  void set_aside(const Cell& cell);
  bool pop_early(Tag tag);

  Arena& arena_;
  Ring& out_;
  const ArenaMemory& peer_;
  const Ring& in_;
  SlotPool* own_slots_;
  std::uint16_t pushed_ = 0, retired_ = 0, popped_ = 0;
  std::uint64_t ended_sleep_ = 0;  // the neighbour's latest
  bool slots_mapped_ = false;      // the neighbour's
  unsigned slots_held_ = 0;
  unsigned patience_ = full_patience;
  unsigned stale_acknowledgements_ = 0;  // at most, in the next incoming cells
  std::uint16_t replies_posted_ = 0, replies_retired_ = 0, replies_taken_ = 0;
  EarlyQueue early_;
  std::vector<Reply> replies_;  // taken from the ring, and not yet asked for
  std::array<std::optional<Slot>, Ring::depth> slot_of_cell_;
  SlotWriter slot_writer_;
};

}  // namespace ucg
