#include "transport/shm/neighbor.hpp"

#include <algorithm>

namespace ucg {

Neighbor::Neighbor(Arena& arena, const Address& address, bool reads_its_memory)
    : arena_(arena),
      mapping_(Segment::attach(address.arena, address.pid)),
      ring_(arena.take_ring()) {
  if (mapping_ && memory()->owner != address.id) mapping_.reset();
  is_settled_ = !offers_channel();
  if (ring_ != nullptr) {
    ours_ = &arena.memory().greetings[arena.index_of(*ring_)];
    ours_->has_attached = mapping_ != nullptr;
    ours_->reads_your_memory = reads_its_memory;
    ours_->notices_posted = ours_->notices_taken = 0;
    ours_->reader = address.id;
  }
  if (mapping_ && memory()->doorbell.sleep != 0) arena.doorbell().ring(memory()->doorbell);
}

bool Neighbor::read_greeting() {
  const ArenaMemory& peer = *memory();
  const bool was_full = peer.is_full;  // first, since it may greet us and fill up meanwhile
  const auto greetings = std::span(peer.greetings).first(peer.greetings_used);
  const auto found = std::ranges::find_if(
      greetings, [own = arena_.memory().owner](const Greeting& it) { return it.reader == own; });
  if (found == greetings.end()) return is_settled_ = was_full;
  if (found->has_attached) {
    const std::size_t index = found - greetings.begin();
    channel_.emplace(arena_, *ring_, peer, peer.rings[index]);
    theirs_ = &*found;
    incoming_ = &peer.mailboxes[index];
  }
  return is_settled_ = true;
}

void Neighbor::post(PacketHeader::Kind kind, std::span<const std::byte> payload) {
  Control& control = backlog_.emplace_back(Control{arena_.memory().owner, kind});
  std::ranges::copy(payload, control.payload.begin());
  flush();
}

bool Neighbor::flush() {
  Mailbox& mailbox = arena_.memory().mailboxes[arena_.index_of(*ring_)];
  const std::size_t waiting = backlog_.size();
  for (std::uint16_t posted = ours_->notices_posted;
       !backlog_.empty() &&
       static_cast<std::uint16_t>(posted - theirs_->notices_taken) < mailbox.size();
       ours_->notices_posted = ++posted) {
    mailbox[posted % mailbox.size()] = backlog_.front();
    backlog_.pop_front();
  }
  if (!backlog_.empty()) ++arena_.memory().mailbox_events;  // to try again
  if (backlog_.size() == waiting) return false;
  ++memory()->mailbox_events;
  // Rings that nobody takes would use up the room of our socket.
  const Doorbell::Sign& sign = memory()->doorbell;
  if (sign.sleep != 0 || sign.awaits_notices) arena_.doorbell().ring(sign);
  return true;
}

bool Neighbor::poll(std::deque<Control>& arrived) {
  if (!is_settled() || !channel_) return false;
  const std::size_t before = arrived.size();
  for (std::uint16_t taken = ours_->notices_taken; taken != theirs_->notices_posted;
       ours_->notices_taken = ++taken)
    arrived.push_back((*incoming_)[taken % incoming_->size()]);
  return (!backlog_.empty() && flush()) || arrived.size() != before;
}

void Neighbor::release() {
  if (channel_) channel_->abandon();
  channel_.reset();
  arena_.note_congestion();
  if (ring_ != nullptr) arena_.give_back(*ring_);
}

}  // namespace ucg
