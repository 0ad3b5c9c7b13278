#include "transport/inbox.hpp"

#include <algorithm>
#include <utility>

namespace ucg {

void Inbox::add(const PacketHeader& header, std::span<const std::byte> data, Offer offer) {
  Protocol protocol = offer.bytes() > 0 ? Protocol::rendezvous : Protocol::packet;
  if (header.kind == PacketHeader::Kind::credit_request) protocol = Protocol::request_to_send;
  Packet packet{header, {{&header.header, data, protocol}, std::move(offer), memory_}};
  if (header.number != received) {
    ahead_.emplace(header.number, std::move(packet));
    return;
  }
  accept(packet);
  while (auto next = ahead_.extract(received)) accept(next.mapped());
}

void Inbox::accept(Packet& packet) {
  using Kind = PacketHeader::Kind;
  const PacketHeader& header = packet.header;
  if (header.is_of_message()) {
    wants_credit |= header.kind == Kind::data_without_credit;
    fragments.push(std::move(packet.content));
  } else {
    Control control{header.sender, header.kind};
    const std::span<const std::byte> payload = packet.content.view().data;
    std::copy_n(payload.begin(), std::min(payload.size(), control.payload.size()),
                control.payload.begin());
    has_shaken_hands |= header.kind == Kind::handshake;
    if (header.kind != Kind::handshake && header.kind != Kind::credit) controls_.push_back(control);
    if (header.kind == Kind::credit) credited = header.received;
    has_disconnected |= header.kind == Kind::disconnect;
  }
  credit = header.credit;
  acknowledged = header.received;
  ++received;
}

}  // namespace ucg
