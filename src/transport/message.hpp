// Whole messages over a link. Neither end ever waits: each is advanced until it has finished.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <utility>

#include "datatype/region.hpp"
#include "transport/link.hpp"
#include "util/fraction.hpp"
#include "util/storage.hpp"

namespace ucg {

struct SendOptions {
  std::size_t grain = 1;      // fragments are whole multiples of this
  bool single_copy = false;   // the peer will just store the message, so it may as well fetch it
  bool is_answered = true;    // so a sender of empty messages cannot run far ahead
  bool is_exchanged = false;  // the peer may be sending one to this process meanwhile
  std::uint64_t stamp = 0;    // sends of the same data with the same stamp share their slots
  // The sender's messages in this round, both ways. 0 if it will not write to the peer's heap.
  std::uint32_t load = 0;
  // Where gapped data is packed, a fragment at a time, for a link without a channel.
  std::span<std::byte> packing_room;
  // If the peer may send its next message in this one's slots, they are held here.
  HeldSlots* returnable = nullptr;
  bool is_rest = false;  // the message has begun in returned slots
  // Unless it is 0, a transport takes only so many bytes beyond what `Outgoing::allow` says.
  std::size_t window = 0;
};

// Sends one fragment in a slot, unless none can be had. The channel must have room.
bool send_in_slot(const Link& link, const Header& header, const Region& data, std::uint64_t stamp);

inline bool can_send_at_once(Channel& channel) {
  return !channel.peer_is_congested() && channel.has_room();
}

class Outgoing {
 public:
  void start(Link& link, const Header& header, const Region& data, const SendOptions& options);
  // In place of `start`, for a message whose only packet is on its way.
  void resume(Link& link, Transfer packet) {
    link_ = &link;
    data_ = {};
    sent_ = 0;
    state_ = State::eager;
    begun_ = true;
    transfer_ = std::move(packet);
  }
  // Returns true once the data is no longer needed.
  bool advance();
  void allow(Fraction part) { allowed_ = part.of(data_.size); }

  // Sends no more than has begun.
  void stop() { stopped_ = true; }
  // The same, for a peer that has left the call, and so will read nothing.
  void abandon();
  std::size_t sent() const { return sent_; }

 private:
  enum class State : std::uint8_t {
    eager,        // the next fragment may go, unless the receiver is congested
    cleared,      // the receiver has asked for the rest
    single_copy,  // the next step is to tell the receiver where the data is
    rendezvous,   // the next step is to offer a fragment on the transport
    awaits_clearance,
    awaits_copy,
    mapped,          // the data is in a heap, and the next step is to say where
    awaits_mapping,  // the receiver reads it all, or asks for its tail to be written
    written,         // the next step is to say so
    awaits_head,     // which the receiver reads meanwhile
  };

  void cut_into(std::size_t most_bytes);
  bool is_long(const TransportLimits& limits) const {
    return data_.size > limits.eager || options_.window != 0;
  }
  void use_transport(bool is_eager);
  bool advance_on_channel(Channel& channel);
  bool push_fragment(Channel& channel);
  bool advance_on_transport();
  bool awaits_credit();
  // In message_mapped.cpp.
  bool advance_mapped(Channel& channel);
  void write_tail(const Reply& reply);
  bool has_more() const { return !stopped_ && (!begun_ || sent_ < data_.size); }
  Region next_fragment() const {
    return data_.slice(sent_, std::min(fragment_bytes_, data_.size - sent_));
  }

  Link* link_ = nullptr;
  Header header_;
  Region data_;
  SendOptions options_;
  std::size_t sent_ = 0, allowed_ = 0, fragment_bytes_ = 0;
  State state_ = State::eager;
  bool begun_ = false, stopped_ = false;
  bool wants_credit_ = false;  // on a transport, it goes in packets as far as that lasts
  std::optional<std::uint32_t> credit_request_;  // the latest
  std::size_t sent_at_request_ = 0;
  HeapBuffer in_heap_{};
  std::size_t written_ = 0;  // to the receiver's heap
  Transfer transfer_;        // of the latest fragment
};

class Incoming {
 public:
  // With `any_length`, the message's header tells its length, which is known after a peek.
  void start(Link& link, const Header& header, std::size_t length, bool any_length) {
    link_ = &link;
    header_ = header;
    length_ = length;
    received_ = 0;
    any_length_ = any_length;
    ended_ = false;
    owed_ = Owed::nothing;
    bounced_ = streaming_room_ = {};
    load_ = 0;
  }
  // For a message that is only stored at `whole`: its sender may do that, if it has less to do.
  // `load` is as in SendOptions.
  void let_sender_write(std::uint32_t load, bool nontemporal) {
    load_ = load;
    nontemporal_ = nontemporal;
  }

  // Has a single copy go to `room`, and from there to `whole` with non-temporal stores.
  void stream_through(std::span<std::byte> room) { streaming_room_ = room; }

  // The next fragment, once those of earlier calls are discarded. Throws Mismatch.
  std::optional<Fragment> peek() {
    const std::optional<Fragment> fragment = link_->peek(header_.tag);
    if (!fragment || *fragment->header == header_) [[likely]]
      return fragment;
    return peek_past_others();
  }

  // Calls use(offset, bytes) on each fragment that can be read in place. Others are fetched to
  // `whole`, or if that is null, to `bounce`, and then go to `use` too. Returns true at the
  // message's end.
  template <typename Use>
  bool advance(std::byte* whole, Storage& bounce, Use use) {
    while (true) {
      if (owed_ != Owed::nothing) {
        if (!settle()) return false;
        if (const auto data = std::exchange(bounced_, {}); !data.empty())
          use(received_ - data.size(), data);
      }
      if (ended_) return true;
      const std::optional<Fragment> fragment = peek();
      if (!fragment) return false;
      if (fragment->brings_data()) [[likely]] {
        use(count(fragment->data.size()), fragment->data);
      } else if (fragment->protocol == Protocol::mapped) {
        if (const auto data = map(*fragment, whole); !data.empty()) use(count(data.size()), data);
      } else if (fragment->protocol == Protocol::written) {
        count_written(*fragment);
      } else if (!fetch(*fragment, whole, bounce)) {
        return false;
      }
      link_->pop(header_.tag);
      link_->network().note_activity();
    }
  }

  // Whether some of it has. Unlike the rest, this judges nothing.
  bool has_arrived() const { return received_ > 0 || link_->peek(header_.tag); }
  // Whether it has used all that has arrived, and needs more.
  bool awaits_data() const { return !ended_ && !link_->peek(header_.tag); }
  // Whether the rest has yet to be sent. It looks at all that has arrived.
  bool is_missing();
  // Whether the transport and the sender have finished with the buffer.
  bool is_quiet() {
    if (awaits_writer_ && link_->peek(header_.tag)) awaits_writer_ = false;
    return !awaits_writer_ && transfer_.over();
  }
  std::size_t length() const { return length_; }
  std::size_t received() const { return received_; }

 private:
  enum class Owed : std::uint8_t { nothing, consent, refusal, end_of_fetch };

  // Returns the fragment's offset.
  std::size_t count(std::size_t bytes) {
    if (bytes > length_ - received_) [[unlikely]]
      refuse(header_);
    const std::size_t offset = std::exchange(received_, received_ + bytes);
    ended_ = received_ == length_;
    return offset;
  }
  std::optional<Fragment> peek_past_others();
  [[noreturn]] void refuse(const Header& theirs) const;
  bool fetch(const Fragment& fragment, std::byte* whole, Storage& bounce);
  bool read_from_sender(std::uint64_t address, std::byte* whole) const;
  bool settle();
  // In message_mapped.cpp. The first returns the head of the message, which is to be read in place.
  std::span<const std::byte> map(const Fragment& fragment, std::byte* whole);
  std::size_t ask_for_tail(std::uint32_t senders_load, std::byte* whole);
  void count_written(const Fragment& fragment);

  Link* link_ = nullptr;
  Header header_;
  std::size_t length_ = 0, received_ = 0;
  bool any_length_ = false, ended_ = false;
  bool nontemporal_ = false, awaits_writer_ = false;
  std::uint32_t load_ = 0;
  Owed owed_ = Owed::nothing;
  std::byte token_{};
  std::span<std::byte> bounced_;  // the fragment that is being fetched
  std::span<std::byte> streaming_room_;
  Transfer transfer_;
};

// A peer's message shows that it has made another call than this process.
struct Mismatch : std::exception {
  Mismatch(const Link* its_link, const Header& our_header, const Header& their_header)
      : link(its_link), ours(our_header), theirs(their_header) {}

  const Link* link;  // null if the message is to the process itself
  Header ours, theirs;
};

}  // namespace ucg
