#include "transport/message.hpp"

#include <algorithm>
#include <cstring>

#include "transport/error.hpp"
#include "transport/single_copy.hpp"

namespace ucg {
namespace {

constexpr std::size_t single_copy_from = 64 << 10U;
constexpr std::size_t smallest_piece = 8 << 10U;

// Two pieces let the receiver copy one out while the sender copies the next in.
std::size_t piece_bytes_for(std::size_t length, std::size_t grain) {
  const std::size_t bytes = std::clamp(length / 2, smallest_piece, ArenaMemory::slot_bytes);
  return length <= bytes ? length : bytes - bytes % grain;
}

}  // namespace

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
    if (!push_piece(*channel)) return false;
  }
  return reply_ == Answer::none;
}

bool Outgoing::push_piece(Channel& channel) {
  if (!channel.has_room()) return false;
  auto piece = data_.subspan(sent_, std::min(piece_bytes_, data_.size() - sent_));
  const bool wants_reply = reply_ == Answer::to_ask;
  const Arena::Slot slot =
      piece.size() > Cell::capacity ? borrow_slot(channel, piece) : Arena::no_slot;
  if (slot != Arena::no_slot) {
    channel.push_slot(route_.out, slot, piece.size(), wants_reply);
  } else {
    if (piece.size() > Cell::capacity) {
      // Wait for this peer's slots, but never for another's: cells alone finish any message.
      if (channel.slots_held() > 0) return false;
      piece = piece.first(Cell::capacity - Cell::capacity % options_.grain);
    }
    channel.push(route_.out, piece, Carrier::cell, wants_reply);
  }
  if (wants_reply) reply_ = Answer::awaited;
  sent_ += piece.size();
  begun_ = true;
  route_.link->network().note_activity();
  return true;
}

Arena::Slot Outgoing::borrow_slot(Channel& channel, std::span<const std::byte> piece) const {
  if (channel.slots_held() >= Channel::slot_share) channel.collect();
  if (channel.slots_held() >= Channel::slot_share) return Arena::no_slot;

  Network& network = route_.link->network();
  Arena& arena = *network.arena();
  if (options_.stamp != 0) {
    const Arena::Slot shared = arena.share_slot(piece, options_.stamp);
    if (shared != Arena::no_slot) return shared;
  }
  if (!arena.has_free_slot()) network.collect_slots();
  return arena.fill_slot(piece, options_.stamp, channel.slot_writer());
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
