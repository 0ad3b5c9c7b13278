#include "transport/channel.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace ucg {

void Channel::push_slot(Tag tag, Arena::Slot slot, std::size_t length, bool wants_reply) {
  slot_of_cell_[pushed_ % Ring::depth] = slot;
  ++slots_held_;
  Cell& cell = out_.cells[pushed_ % Ring::depth];
  cell.payload[0] = std::byte{slot};
  publish(cell, tag, length, Carrier::slot, wants_reply);
}

std::uint16_t Channel::collect() {
  const std::uint16_t acknowledged = in_.acknowledged.load(std::memory_order_acquire);
  if (acknowledged != retired_) {
    retire(acknowledged);
    if (head() != nullptr) outdated_cells_ = Ring::depth;
  }
  return unacknowledged();
}

// One system call now is cheaper than a page fault in each of the next few dozen messages. Where
// the kernel refuses, those faults still do the job.
void Channel::map_slots() {
  madvise(const_cast<std::byte*>(peer_.slots.front().data()), sizeof peer_.slots,
          MADV_POPULATE_READ);
  slots_mapped_ = true;
}

void Channel::give_back_slots(std::uint16_t acknowledged) {
  for (std::uint16_t cell = retired_; cell != acknowledged; ++cell) {
    if (const auto slot = std::exchange(slot_of_cell_[cell % Ring::depth], std::nullopt)) {
      arena_.give_back(*slot);
      --slots_held_;
    }
  }
}

std::optional<Piece> Channel::search(Tag tag) {
  if (const auto found = early_.find(tag); found != early_.end()) {
    const EarlyPiece& piece = found->second.front();
    return Piece{piece.data, piece.carrier, piece.wants_reply};
  }
  while (const Cell* cell = head()) {
    if (cell->tag == tag) return piece_in(*cell);
    if (patience_ > 0) {
      --patience_;
      break;
    }
    set_aside(*cell);
  }
  return std::nullopt;
}

void Channel::set_all_aside() {
  while (const Cell* cell = head()) set_aside(*cell);
}

void Channel::set_aside(const Cell& cell) {
  const Piece piece = piece_in(cell);
  EarlyPiece copy{{piece.data.begin(), piece.data.end()}, piece.carrier, piece.wants_reply};
  early_[cell.tag].push_back(std::move(copy));
  pop_head();
}

bool Channel::pop_early(Tag tag) {
  const auto found = early_.find(tag);
  if (found == early_.end()) return false;
  found->second.pop_front();
  if (found->second.empty()) early_.erase(found);
  return true;
}

bool Channel::post_reply(const Reply& reply) {
  const std::uint16_t posted = out_.replies_posted.load(std::memory_order_relaxed);
  const std::uint16_t taken = in_.replies_taken.load(std::memory_order_acquire);
  if (static_cast<std::uint16_t>(posted - taken) == Ring::reply_depth) return false;
  out_.replies[posted % Ring::reply_depth] = reply;
  out_.replies_posted.store(posted + 1, std::memory_order_release);
  return true;
}

std::optional<Reply> Channel::take_reply(Tag tag) {
  const std::uint16_t posted = in_.replies_posted.load(std::memory_order_acquire);
  for (std::uint16_t taken = out_.replies_taken.load(std::memory_order_relaxed); taken != posted;) {
    replies_.push_back(in_.replies[taken % Ring::reply_depth]);
    out_.replies_taken.store(++taken, std::memory_order_release);
  }
  const auto found = std::ranges::find(replies_, tag, &Reply::tag);
  if (found == replies_.end()) return std::nullopt;
  const Reply reply = *found;
  replies_.erase(found);
  return reply;
}

}  // namespace ucg
