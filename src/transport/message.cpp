#include "transport/message.hpp"

#include <numeric>

#include "transport/shm/single_copy.hpp"

namespace ucg {
namespace {

constexpr std::size_t single_copy_from = 64 << 10U, mapped_from = 16 << 10U;
// A longer message gains nothing from even packets, and a short last one takes less credit.
constexpr std::size_t most_even_packets = 3;
// An offer cannot be empty, so this stands in it for an empty message.
constexpr std::byte token{};

// Two fragments let the receiver copy one out while the sender copies the next in, if both run.
std::size_t slot_fill_for(std::size_t length, const Arena& arena) {
  if (arena.oversubscribed) return ArenaMemory::slot_bytes;
  return std::clamp(length / 2, Channel::most_at_once, ArenaMemory::slot_bytes);
}

// As few packets as `most` allows, but about equal: the receiver then takes in the first while the
// last is sent. Whole KiB keep the copies aligned.
std::size_t even_packet_for(std::size_t length, std::size_t most, std::size_t grain) {
  const std::size_t packets = (length + most - 1) / most;
  if (packets > most_even_packets) return most;
  const std::size_t unit = std::lcm(grain, std::size_t{1024});
  return std::min(most, (length + packets * unit - 1) / (packets * unit) * unit);
}

// Returns null if neither the channel nor the arena has a free slot.
SlotPool* pool_for(const Link& link, bool is_shared) {
  SlotPool& common = link.network().arena()->common_slots();
  SlotPool* own = link.channel()->own_slots();
  if (own != nullptr && !(is_shared && common.has_free_slot())) {
    if (!own->has_free_slot()) link.channel()->collect();
    if (own->has_free_slot() && !is_shared) return own;
  }
  if (!common.has_free_slot()) link.network().collect_slots();
  if (common.has_free_slot()) return &common;
  return own != nullptr && own->has_free_slot() ? own : nullptr;
}

bool holds_its_share(Channel& channel, unsigned share) {
  if (channel.slots_held() >= share) channel.collect();
  return channel.slots_held() >= share;
}

Slot borrow_slot(const Link& link, const Region& data, std::uint64_t stamp) {
  Channel& channel = *link.channel();
  Arena& arena = *link.network().arena();
  // Slots that go to several neighbours at once cost the arena less.
  const unsigned share =
      std::max(Channel::slot_share, stamp != 0 ? arena.common_slot_count() / 2 : 0);
  if (holds_its_share(channel, share)) return no_slot;

  if (stamp != 0) {
    const Slot shared = arena.share_slot(data, stamp);
    if (shared != no_slot) return shared;
  }
  SlotPool* pool = pool_for(link, stamp != 0);
  return pool != nullptr ? arena.fill_slot(*pool, data, stamp, channel.slot_writer()) : no_slot;
}

bool send_in_returnable_slot(const Link& link, const Header& header, const Region& data,
                             HeldSlots& held) {
  Channel& channel = *link.channel();
  Arena& arena = *link.network().arena();
  SlotPool* pool = holds_its_share(channel, Channel::slot_share) ? nullptr : pool_for(link, false);
  if (pool == nullptr) return false;
  const Slot slot = arena.fill_returnable_slot(*pool, data);
  held.hold(arena, slot);
  channel.push_slot(header, slot, data.size, Protocol::returnable_slot);
  return true;
}

}  // namespace

bool send_in_slot(const Link& link, const Header& header, const Region& data, std::uint64_t stamp) {
  const Slot slot = borrow_slot(link, data, stamp);
  if (slot == no_slot) return false;
  link.channel()->push_slot(header, slot, data.size);
  return true;
}

void Outgoing::start(Link& link, const Header& header, const Region& data,
                     const SendOptions& options) {
  link_ = &link;
  header_ = header;
  data_ = data;
  options_ = options;
  sent_ = allowed_ = 0;
  begun_ = stopped_ = false;
  state_ = State::eager;
  if (link.channel() != nullptr) {
    cut_into(slot_fill_for(data.size, *link.network().arena()));
    const bool may_be_read = data.size >= mapped_from && !data.is_gapped() && !options.is_rest;
    if (const auto buffer = may_be_read ? link.find_in_heaps(data.bytes()) : std::nullopt) {
      in_heap_ = *buffer;
      state_ = State::mapped;
    } else if (may_be_read && options.single_copy && data.size >= single_copy_from &&
               link.peer_may_read_our_buffers()) {
      state_ = State::single_copy;
    }
  } else {
    const TransportLimits& limits = link.limits();
    wants_credit_ = data.size <= limits.eager || options.window != 0 ||
                    (options.is_exchanged && limits.is_one_stream);
    const bool needs_credit = !data.empty() || !options.is_answered;
    const std::size_t at_once = is_long(limits) ? limits.packet : data.size;
    const bool is_eager = wants_credit_ && (!needs_credit || link.has_credit_for(at_once));
    credit_request_.reset();
    if (!is_eager && data.empty()) data_ = Region::of({&token, 1});
    use_transport(is_eager);
  }
}

void Outgoing::cut_into(std::size_t most_bytes) {
  fragment_bytes_ = most_bytes;
  if (data_.size > most_bytes) fragment_bytes_ -= most_bytes % options_.grain;
}

void Outgoing::use_transport(bool is_eager) {
  const TransportLimits& limits = link_->limits();
  state_ = is_eager ? State::eager : State::rendezvous;
  // A long message that wants credit offers little, and then looks for credit again.
  const std::size_t offer = wants_credit_ && is_long(limits) ? limits.eager / 4 : limits.offer;
  // A window holds two packets, so that one travels while the other is awaited.
  const std::size_t packet =
      options_.window == 0 ? limits.packet
                           : std::clamp(options_.window / 2, limits.packet / 2, limits.packet);
  const std::size_t limit = is_eager ? packet : offer;
  cut_into(data_.is_gapped() ? std::min(limit, options_.packing_room.size()) : limit);
  if (is_eager && data_.size > fragment_bytes_)
    fragment_bytes_ = even_packet_for(data_.size, fragment_bytes_, options_.grain);
}

bool Outgoing::advance() {
  Channel* channel = link_->channel();
  return channel != nullptr ? advance_on_channel(*channel) : advance_on_transport();
}

void Outgoing::abandon() {
  stop();
  // A packet is read from the data whatever the peer does.
  if (state_ == State::rendezvous) transfer_ = {};
  if (state_ == State::awaits_copy || state_ >= State::mapped) state_ = State::cleared;
}

bool Outgoing::advance_on_channel(Channel& channel) {
  if (state_ >= State::mapped && !advance_mapped(channel)) return false;
  if (state_ == State::awaits_clearance || state_ == State::awaits_copy) {
    const std::optional<Reply> reply = channel.take_reply(header_);
    if (!reply) return stopped_ && state_ == State::awaits_clearance;
    if (state_ == State::awaits_copy && !reply->refused) return true;
    state_ = State::cleared;
  }
  while (has_more()) {
    if (!channel.has_room()) return false;
    if (state_ == State::single_copy) {
      const ProcessBuffer source{reinterpret_cast<std::uintptr_t>(data_.address), data_.size};
      channel.push_value(header_, source, Protocol::single_copy);
      state_ = State::awaits_copy;
      return false;
    }
    if (state_ == State::eager && channel.peer_is_congested()) {
      channel.push(header_, {}, Protocol::request_to_send);
      state_ = State::awaits_clearance;
      return false;
    }
    if (!push_fragment(channel)) return false;
  }
  return true;
}

bool Outgoing::push_fragment(Channel& channel) {
  Region fragment = next_fragment();
  HeldSlots* held = options_.returnable;
  if (fragment.size <= Cell::capacity) {
    channel.push(header_, fragment, Protocol::cell);
  } else if (held != nullptr && !held->is_full()
                 ? !send_in_returnable_slot(*link_, header_, fragment, *held)
                 : !send_in_slot(*link_, header_, fragment, options_.stamp)) {
    // Wait for this peer's slots, but never for another's: cells alone finish any message.
    if (channel.slots_held() > 0) return false;
    fragment = fragment.slice(0, Cell::capacity - (Cell::capacity % options_.grain));
    channel.push(header_, fragment, Protocol::cell);
  }
  link_->network().note_activity();
  sent_ += fragment.size;
  begun_ = true;
  return true;
}

bool Outgoing::advance_on_transport() {
  while (transfer_.finished()) {
    if (!has_more()) return true;
    if (options_.window != 0 && sent_ >= allowed_ + options_.window) return false;
    // Other messages may have spent the credit with which this one began.
    if (begun_ && wants_credit_) {
      const bool has_credit =
          link_->has_credit_for(std::min(data_.size - sent_, link_->limits().packet));
      if (!has_credit && state_ == State::eager && awaits_credit()) return false;
      use_transport(has_credit);
    }
    const Region next = next_fragment();
    if (next.is_gapped()) next.pack(options_.packing_room.data());
    const std::span<const std::byte> fragment =
        next.is_gapped() ? options_.packing_room.first(next.size) : next.bytes();
    std::optional<Transfer> started = state_ == State::eager
                                          ? link_->send_packet(header_, fragment)
                                          : link_->offer(header_, fragment, wants_credit_);
    if (!started) return false;
    transfer_ = std::move(*started);
    sent_ += fragment.size();
    begun_ = true;
  }
  return false;
}

// The message's own packets will bring credit back while the link is still busy. An offer would
// leave it idle for a round trip, so that is for when other messages hold the credit.
bool Outgoing::awaits_credit() {
  if (credit_request_ && !link_->has_answered(*credit_request_)) return true;
  if (credit_request_ && sent_at_request_ == sent_) return false;
  credit_request_ = link_->request_credit(header_);
  sent_at_request_ = sent_;
  return true;
}

std::optional<Fragment> Incoming::peek_past_others() {
  while (const std::optional<Fragment> fragment = link_->peek(header_.tag)) {
    const Header& theirs = *fragment->header;
    if (is_before(theirs.call, header_.call)) {
      link_->pop(header_.tag);
      continue;
    }
    Header allowed = header_;
    if (any_length_ && received_ == 0) allowed.bytes = theirs.bytes;
    if (theirs != allowed) refuse(theirs);
    if (any_length_) length_ = allowed.bytes;
    header_ = allowed;
    return fragment;
  }
  return std::nullopt;
}

void Incoming::refuse(const Header& theirs) const { throw Mismatch(link_, header_, theirs); }

bool Incoming::fetch(const Fragment& fragment, std::byte* whole, Storage& bounce) {
  if (fragment.protocol == Protocol::rendezvous) {
    const bool is_token = length_ == 0 && link_->offered_bytes(header_.tag) == sizeof token_;
    const std::size_t bytes = is_token ? 0 : link_->offered_bytes(header_.tag);
    if (bytes > length_ - received_) refuse(header_);
    if (is_token) whole = &token_;
    std::byte* into = whole != nullptr ? whole + received_ : bounce.reserve(bytes);
    std::optional<Transfer> started = link_->fetch(header_.tag, into);
    if (!started) return false;
    if (whole == nullptr) bounced_ = {into, bytes};
    transfer_ = std::move(*started);
    count(bytes);
    owed_ = Owed::end_of_fetch;
    return true;
  }
  if (link_->channel() == nullptr) return true;  // the link answers a request for credit
  owed_ = Owed::consent;
  if (fragment.protocol == Protocol::request_to_send) return true;
  const auto source = fragment.value<ProcessBuffer>();
  if (source.length != length_ || received_ != 0) refuse(header_);
  link_->channel()->prefetch_for_reply();
  // The kernel refuses some kinds of memory. The sender then sends fragments after all.
  if (whole != nullptr && read_from_sender(source.address, whole))
    count(length_);
  else
    owed_ = Owed::refusal;
  return true;
}

bool Incoming::read_from_sender(std::uint64_t address, std::byte* whole) const {
  if (streaming_room_.empty()) return link_->read_peer_memory(address, {whole, length_});
  for (std::size_t at = 0; at < length_; at += streaming_room_.size()) {
    const std::span part = streaming_room_.first(std::min(streaming_room_.size(), length_ - at));
    if (!link_->read_peer_memory(address + at, part)) return false;
    copy_nontemporal(whole + at, part);
  }
  return true;
}

bool Incoming::settle() {
  if (owed_ == Owed::end_of_fetch
          ? !transfer_.finished()
          : !link_->channel()->post_reply({header_.tag, header_.call, owed_ == Owed::refusal}))
    return false;
  owed_ = Owed::nothing;
  return true;
}

bool Incoming::is_missing() {
  if (ended_ || !transfer_.over()) return false;
  if (Channel* channel = link_->channel()) channel->set_all_aside();
  return !peek();
}

}  // namespace ucg
