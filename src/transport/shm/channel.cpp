#include "transport/shm/channel.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace ucg {
namespace {

// MADV_POPULATE_READ and MADV_POPULATE_WRITE, which older headers lack. Where the kernel refuses
// them, page faults still do the job.
constexpr int populate_read = 22, populate_write = 23;

void advise(const ArenaMemory& memory, std::uint32_t slots, int advice) {
  madvise(const_cast<std::byte*>(memory.slot(0)), slots * ArenaMemory::slot_bytes, advice);
}

}  // namespace

void Channel::push_slot(const Header& header, Slot slot, std::size_t length, Protocol protocol) {
  slot_of_cell_[pushed_ % Ring::depth] = slot;
  ++slots_held_;
  Cell& cell = out_.cells[pushed_ % Ring::depth];
  std::memcpy(cell.payload.data(), &slot, sizeof slot);
  publish(cell, header, length, protocol);
}

// The data may be a copy that has been set aside.
std::byte* Channel::returnable_slot(std::span<const std::byte> data) {
  const Cell* cell = head();
  if (cell == nullptr || cell->protocol != Protocol::returnable_slot) return nullptr;
  return fragment_in(*cell).data.data() == data.data() ? const_cast<std::byte*>(data.data())
                                                       : nullptr;
}

void Channel::return_slot(const Header& header) {
  const Cell& lent = *head();
  Cell& cell = out_.cells[pushed_ % Ring::depth];
  std::memcpy(cell.payload.data(), lent.payload.data(), sizeof(Slot));
  publish(cell, header, lent.length, Protocol::returned_slot);
}

std::uint16_t Channel::collect() {
  const std::uint16_t acknowledged = in_.acknowledged.load(std::memory_order_acquire);
  // A cell may have brought a later one.
  if (static_cast<std::int16_t>(acknowledged - retired_) > 0) {
    retire(acknowledged);
    if (head() != nullptr) stale_acknowledgements_ = Ring::depth;
  }
  return unacknowledged();
}

// A ring in use soon needs all of its pages, and a fault in one rank holds up the others' call.
// So its writer takes them in one step. It does so again, harmlessly, whenever `pushed_` wraps.
void Channel::map_ring() {
  auto* const ring = reinterpret_cast<std::byte*>(&out_);
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(ring) % getpagesize();
  madvise(ring - into_page, into_page + sizeof out_, populate_write);
}

// One system call now is cheaper than a page fault in each of the next few dozen messages.
void Channel::map_slots() {
  advise(peer_, peer_.slots.common, populate_read);
  slots_mapped_ = true;
}

void Channel::unmap_slots() {
  if (std::exchange(slots_mapped_, false)) advise(peer_, peer_.slots.total(), MADV_DONTNEED);
}

void Channel::give_back_slots(std::uint16_t acknowledged) {
  for (std::uint16_t cell = retired_; cell != acknowledged; ++cell) {
    if (const auto slot = std::exchange(slot_of_cell_[cell % Ring::depth], std::nullopt)) {
      arena_.give_back(*slot);
      --slots_held_;
    }
  }
}

std::optional<Fragment> Channel::search(Tag tag) {
  if (const EarlyFragment* early = early_.front(tag)) return early->view();
  while (const Cell* cell = head()) {
    if (cell->header.tag == tag) return fragment_in(*cell);
    if (patience_ > 0) {
      --patience_;
      break;
    }
    set_aside(*cell);
  }
  return std::nullopt;
}

void Channel::set_all_aside() {
  const std::uint16_t before = popped_;
  while (const Cell* cell = head()) set_aside(*cell);
  if (popped_ != before) acknowledge();
}

void Channel::set_aside(const Cell& cell) {
  early_.push({fragment_in(cell), {}, arena_.early_memory()});
  arena_.note_congestion();
  pop_head();
}

bool Channel::pop_early(Tag tag) {
  const bool found = early_.pop(tag);
  arena_.note_congestion();
  return found;
}

void Channel::discard_group(Tag group) {
  while (const std::optional<Tag> tag = early_.tag_of_group(group)) pop_early(*tag);
}

bool Channel::post_reply(const Reply& reply) {
  const auto is_full = [this] {
    return static_cast<std::uint16_t>(replies_posted_ - replies_retired_) == Ring::reply_depth;
  };
  if (is_full()) replies_retired_ = in_.replies_taken.load(std::memory_order_acquire);
  if (is_full()) return false;
  PostedReply& posted = out_.replies[replies_posted_ % Ring::reply_depth];
  posted.reply = reply;
  posted.sequence.store(++replies_posted_, std::memory_order_release);
  wake_peer();
  return true;
}

std::optional<Reply> Channel::take_reply(const Header& header) {
  while (true) {
    const PostedReply& next = in_.replies[replies_taken_ % Ring::reply_depth];
    const auto expected = static_cast<std::uint16_t>(replies_taken_ + 1);
    if (next.sequence.load(std::memory_order_acquire) != expected) break;
    replies_.push_back(next.reply);
    out_.replies_taken.store(++replies_taken_, std::memory_order_release);
    wake_peer();
  }
  // A call that has failed may have left one behind.
  std::erase_if(replies_,
                [&](const Reply& it) { return it.tag == header.tag && it.call != header.call; });
  const auto found = std::ranges::find(replies_, header.tag, &Reply::tag);
  if (found == replies_.end()) return std::nullopt;
  const Reply reply = *found;
  replies_.erase(found);
  return reply;
}

}  // namespace ucg
