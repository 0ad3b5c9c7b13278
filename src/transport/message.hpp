// Whole messages over a link. Neither end ever waits: each is advanced until it has finished.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "transport/link.hpp"

namespace ucg {

// One lane of a link.
struct Route {
  Link* link = nullptr;
  Tag out = 0, in = 0;

  // For a link with no channel.
  Transfer receive(std::span<std::byte> into) const { return link->receive({out, in}, into); }
};

// The most of one message that may reach a peer before it has asked for that message.
inline constexpr std::size_t early_bytes_limit = 1 << 20U;

struct SendOptions {
  std::size_t grain = 1;     // pieces are whole multiples of this
  bool confirmed = false;    // end only when the peer has asked for the message
  bool single_copy = false;  // the peer will just store the message, so it may as well fetch it
  std::uint64_t stamp = 0;   // sends of the same data with the same stamp share their slots
};

// The whole of a message that fits in a cell, when nothing is in its way.
inline bool send_at_once(Channel& channel, Tag tag, std::span<const std::byte> data) {
  if (data.size() > Cell::capacity || !channel.has_room()) return false;
  channel.push(tag, data, Carrier::cell, false);
  return true;
}

// Sends a message's next piece, in a slot if it needs one. Returns how much of it went, which is
// less if only a cell could be had, or nothing if the sender must wait.
std::optional<std::size_t> push_piece(const Route& route, std::span<const std::byte> piece,
                                      const SendOptions& options, bool wants_reply = false);

// Throws: the two ends disagree.
[[noreturn]] void wrong_length();

class Outgoing {
 public:
  void start(const Route& route, std::span<const std::byte> data, const SendOptions& options);
  // Returns true once the data is no longer needed.
  bool advance();

 private:
  enum class Answer : std::uint8_t { none, to_ask, awaited };

  bool push_next_piece();
  bool offer_single_copy(Channel& channel);
  void take_reply(Channel& channel);

  Route route_;
  std::span<const std::byte> data_;
  SendOptions options_;
  std::size_t sent_ = 0;
  std::size_t piece_bytes_ = 0;
  bool begun_ = false;
  bool offered_ = false;
  Answer reply_ = Answer::none;
  Transfer transfer_;
};

// A message that comes through a channel. Others are plain Transfers.
class Incoming {
 public:
  enum class Arrival : std::uint8_t { nothing, pieces, single_copy };

  void start(const Route& route, std::size_t length) {
    route_ = route;
    length_ = length;
    received_ = 0;
    ended_ = false;
  }

  // What the message begins with.
  Arrival peek() const {
    const auto piece = route_.link->channel()->peek(route_.in);
    if (!piece) return Arrival::nothing;
    return piece->carrier == Carrier::process ? Arrival::single_copy : Arrival::pieces;
  }

  // Calls use(offset, bytes) on each piece where it lies. A single copy goes to `whole` instead.
  // Returns true at the end of the message.
  template <typename Use>
  bool advance(std::byte* whole, Use use) {
    Channel& channel = *route_.link->channel();
    while (true) {
      if (owed_ != Owed::nothing && !reply(channel)) return false;
      if (ended_) return true;
      const auto piece = channel.peek(route_.in);
      if (!piece) return false;
      if (piece->carrier == Carrier::process) {
        fetch(*piece, whole);
      } else {
        if (piece->data.size() > length_ - received_) wrong_length();
        use(received_, piece->data);
        received_ += piece->data.size();
        ended_ = received_ == length_;
        if (piece->wants_reply) owed_ = Owed::consent;
      }
      channel.pop(route_.in);
      route_.link->network().note_activity();
    }
  }

 private:
  enum class Owed : std::uint8_t { nothing, consent, refusal };

  void fetch(const Piece& offer, std::byte* whole);
  bool reply(Channel& channel);

  Route route_;
  std::size_t length_ = 0, received_ = 0;
  bool ended_ = false;
  Owed owed_ = Owed::nothing;
};

}  // namespace ucg
