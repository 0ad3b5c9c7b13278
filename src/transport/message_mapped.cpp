// Messages whose data lies in a heap. The receiver reads their head in place. If its own buffer is
// in a heap too, it may ask the sender to write the tail meanwhile. What cannot be mapped goes in
// fragments after all.
#include "transport/message.hpp"
#include "transport/shm/copy.hpp"

namespace ucg {
namespace {

struct MappedOffer {
  HeapBuffer source;
  std::uint64_t senders_load;
};

// The end with less to do copies. In an exchange of two that is the sender, whose cache has the
// data.
std::size_t tail_for(std::size_t length, std::uint32_t senders_load, std::uint32_t receivers_load) {
  if (senders_load == 0 || senders_load > receivers_load) return 0;
  if (receivers_load == 1) return length - (length / 2 / line_bytes * line_bytes);
  return senders_load < receivers_load || senders_load == 2 ? length : 0;
}

}  // namespace

// Returns true once only fragments may remain. A receiver that has asked for the tail cannot leave
// its call without an answer, so a stopped sender gives one too.
bool Outgoing::advance_mapped(Channel& channel) {
  if (state_ == State::mapped && !stopped_) {
    if (!channel.has_room()) return false;
    channel.push_value(header_, MappedOffer{in_heap_, options_.load}, Protocol::mapped);
    state_ = State::awaits_mapping;
  }
  if (state_ == State::awaits_mapping) {
    const std::optional<Reply> reply = channel.take_reply(header_);
    if (!reply) return false;
    begun_ = !reply->refused;
    if (reply->refused)
      link_->note_refused_mapping();
    else
      sent_ = data_.size - reply->tail.length;
    if (reply->tail.length > 0) write_tail(*reply);
  }
  if (state_ == State::written) {
    if (!channel.has_room()) return false;
    channel.push_value(header_, written_, Protocol::written);
    if (sent_ > 0) state_ = State::awaits_head;
    sent_ += written_;
  }
  if (state_ == State::awaits_head && !channel.take_reply(header_)) return false;
  state_ = State::cleared;
  link_->network().note_activity();
  return true;
}

void Outgoing::write_tail(const Reply& reply) {
  state_ = State::written;
  written_ = 0;
  std::byte* target = link_->map(reply.tail, PeerHeaps::Access::write);
  if (target == nullptr) {
    link_->note_refused_mapping();
    return;
  }
  const Region tail = data_.slice(sent_, reply.tail.length);
  reply.nontemporal ? copy_nontemporal(target, tail.bytes()) : tail.pack(target);
  written_ = tail.size;
}

std::span<const std::byte> Incoming::map(const Fragment& fragment, std::byte* whole) {
  const auto [source, senders_load] = fragment.value<MappedOffer>();
  if (source.length != length_ || received_ != 0) refuse(header_);
  const std::byte* data = link_->map(source, PeerHeaps::Access::read);
  if (data == nullptr) {
    owed_ = Owed::refusal;
    return {};
  }
  const std::size_t head = length_ - ask_for_tail(senders_load, whole);
  if (head > 0) owed_ = Owed::consent;
  return {data, head};
}

// Returns its length.
std::size_t Incoming::ask_for_tail(std::uint32_t senders_load, std::byte* whole) {
  const std::size_t bytes = tail_for(length_, senders_load, load_);
  if (bytes == 0 || whole == nullptr) return 0;
  const std::optional<HeapBuffer> tail = link_->find_in_heaps({whole + length_ - bytes, bytes});
  awaits_writer_ =
      tail && link_->channel()->post_reply({header_.tag, header_.call, false, nontemporal_, *tail});
  return awaits_writer_ ? bytes : 0;
}

void Incoming::count_written(const Fragment& fragment) {
  awaits_writer_ = false;
  count(fragment.value<std::size_t>());
}

}  // namespace ucg
