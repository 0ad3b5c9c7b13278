#include "transport/channel.hpp"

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
    const Piece piece = piece_in(*cell);
    if (cell->tag == tag) return piece;
    EarlyPiece copy{{piece.data.begin(), piece.data.end()}, piece.carrier, piece.wants_reply};
    early_[cell->tag].push_back(std::move(copy));
    pop_head();
  }
  return std::nullopt;
}

bool Channel::pop_early(Tag tag) {
  const auto found = early_.find(tag);
  if (found == early_.end()) return false;
  found->second.pop_front();
  if (found->second.empty()) early_.erase(found);
  return true;
}

}  // namespace ucg
