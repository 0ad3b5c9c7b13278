#include "transport/message.hpp"

#include <algorithm>
#include <cstring>

#include "transport/error.hpp"
#include "transport/single_copy.hpp"

namespace ucg {
namespace {

constexpr std::size_t single_copy_from = 64 << 10U;

// Two pieces let the receiver copy one out while the sender copies the next in.
std::size_t piece_bytes_for(std::size_t length, std::size_t grain) {
  const std::size_t bytes = std::clamp(length / 2, Channel::most_at_once, ArenaMemory::slot_bytes);
  return length <= bytes ? length : bytes - bytes % grain;
}

Arena::Slot borrow_slot(const Link& link, std::span<const std::byte> piece, std::uint64_t stamp) {
  Channel& channel = *link.channel();
  const unsigned share = stamp != 0 ? Channel::common_slot_share : Channel::slot_share;
  if (channel.slots_held() >= share) channel.collect();
  if (channel.slots_held() >= share) return Arena::no_slot;

  Arena& arena = *link.network().arena();
  if (stamp != 0) {
    const Arena::Slot shared = arena.share_slot(piece, stamp);
    if (shared != Arena::no_slot) return shared;
  }
  if (!arena.has_free_slot()) link.network().collect_slots();
  return arena.fill_slot(piece, stamp, channel.slot_writer());
}

}  // namespace

std::optional<std::size_t> push_piece(const Route& route, std::span<const std::byte> piece,
                                      const SendOptions& options, bool wants_reply) {
  Channel& channel = *route.link->channel();
  if (!channel.has_room()) return std::nullopt;
  const Arena::Slot slot = piece.size() > Cell::capacity
                               ? borrow_slot(*route.link, piece, options.stamp)
                               : Arena::no_slot;
  if (slot != Arena::no_slot) {
    channel.push_slot(route.out, slot, piece.size(), wants_reply);
  } else {
    if (piece.size() > Cell::capacity) {
      // Wait for this peer's slots, but never for another's: cells alone finish any message.
      if (channel.slots_held() > 0) return std::nullopt;
      piece = piece.first(Cell::capacity - Cell::capacity % options.grain);
    }
    channel.push(route.out, piece, Carrier::cell, wants_reply);
  }
  route.link->network().note_activity();
  return piece.size();
}

void Outgoing::start(const Route& route, std::span<const std::byte> data,
                     const SendOptions& options) {
  route_ = route;
  const bool confirmed = options.confirmed || data.size() > early_bytes_limit;
  if (route.link->channel() == nullptr) {
    transfer_ = route.link->send({route.out, route.in}, data, confirmed);
    return;
  }
  data_ = data;
  options_ = options;
  options_.single_copy &=
      data.size() >= single_copy_from && route.link->peer_may_read_our_buffers();
  sent_ = 0;
  piece_bytes_ = piece_bytes_for(data.size(), options.grain);
  begun_ = offered_ = false;
  reply_ = confirmed ? Answer::to_ask : Answer::none;
}

bool Outgoing::advance() {
  Channel* channel = route_.link->channel();
  if (channel == nullptr) return transfer_.finished();

  if (options_.single_copy && !offered_ && !offer_single_copy(*channel)) return false;
  if (reply_ == Answer::awaited) take_reply(*channel);
  if (options_.single_copy) return reply_ == Answer::none;

  while (!begun_ || sent_ < data_.size()) {
    if (reply_ == Answer::awaited && sent_ + piece_bytes_ > early_bytes_limit) return false;
    if (!push_next_piece()) return false;
  }
  return reply_ == Answer::none;
}

bool Outgoing::push_next_piece() {
  const bool wants_reply = reply_ == Answer::to_ask;
  const std::optional<std::size_t> pushed =
      push_piece(route_, data_.subspan(sent_, std::min(piece_bytes_, data_.size() - sent_)),
                 options_, wants_reply);
  if (!pushed) return false;
  if (wants_reply) reply_ = Answer::awaited;
  sent_ += *pushed;
  begun_ = true;
  return true;
}

bool Outgoing::offer_single_copy(Channel& channel) {
  if (!channel.has_room()) return false;
  const ProcessBuffer offer{reinterpret_cast<std::uintptr_t>(data_.data()), data_.size()};
  channel.push(route_.out, std::as_bytes(std::span(&offer, 1)), Carrier::process, true);
  offered_ = true;
  reply_ = Answer::awaited;
  return true;
}

void Outgoing::take_reply(Channel& channel) {
  const std::optional<Reply> reply = channel.take_reply(route_.out);
  if (!reply) return;
  if (reply->refused) options_.single_copy = false;
  reply_ = Answer::none;
}

void Incoming::fetch(const Piece& offer, std::byte* whole) {
  ProcessBuffer source{};
  std::memcpy(&source, offer.data.data(), sizeof source);
  if (source.length != length_ || received_ != 0) wrong_length();
  // The kernel refuses some kinds of memory. The sender then sends pieces after all.
  ended_ = route_.link->read_peer_memory(source.address, {whole, length_});
  owed_ = ended_ ? Owed::consent : Owed::refusal;
}

bool Incoming::reply(Channel& channel) {
  if (!channel.post_reply({route_.in, owed_ == Owed::refusal})) return false;
  owed_ = Owed::nothing;
  return true;
}

void wrong_length() {
  throw Error(UCS_ERR_MESSAGE_TRUNCATED,
              "a peer sent a message of another length than this rank expects; "
              "UCX_BUILTIN_CHECK=y finds the ranks whose arguments differ");
}

}  // namespace ucg
