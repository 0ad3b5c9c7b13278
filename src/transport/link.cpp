#include "transport/link.hpp"

#include <optional>

#include "transport/single_copy.hpp"

namespace ucg {
namespace {

// Containers and kernel policy can let one of two neighbours reach the other and not the reverse,
// so each tries for real and tells the other what worked.
struct Greeting {
  std::int32_t ring = -1;  // in the sender's arena; -1 if the sender cannot use a channel
  std::int32_t reads_your_memory = 0;
};

}  // namespace

struct Link::Connection {
  Connection(Worker& worker, const Contact& peer)
      : contact(peer), endpoint(worker, peer.worker_address) {}

  Contact contact;
  Endpoint endpoint;
  std::optional<Attachment> attachment;
  std::optional<Channel> channel;
  Greeting ours, theirs;
  Transfer sending, receiving;
};

Link::Link(Network& network, std::span<const std::byte> packed_contact, bool same_node)
    : network_(network),
      packed_contact_(packed_contact.begin(), packed_contact.end()),
      same_node_(same_node) {}

Link::~Link() = default;

bool Link::open() {
  if (open_) return true;
  if (!connection_) {
    connection_ = std::make_unique<Connection>(network_.worker(), Contact::unpack(packed_contact_));
    if (same_node_) greet();
  }
  if (same_node_) {
    Connection& it = *connection_;
    network_.poll_worker();
    if (!it.sending.finished() || !it.receiving.finished()) return false;
    agree();
  }
  network_.worker_carries_data |= channel_ == nullptr;
  open_ = true;
  return true;
}

void Link::greet() {
  Connection& it = *connection_;
  const Contact::Header& peer = it.contact.header;
  Arena* arena = network_.arena();
  if (arena != nullptr && !it.contact.arena_key.empty() &&
      it.attachment.emplace(it.endpoint, it.contact.arena_key, peer.arena_address).memory()) {
    if (const Ring* ring = arena->take_ring())
      it.ours.ring = static_cast<std::int32_t>(ring - arena->memory().rings.data());
  }
  // The id tells the peer from another process that has its pid in this namespace.
  ProcessId seen = 0;
  it.ours.reads_your_memory =
      it.ours.ring >= 0 && network_.single_copy() &&
      read_peer_memory(peer.id_address, std::as_writable_bytes(std::span(&seen, 1))) &&
      seen == peer.id;

  it.receiving = network_.worker().receive(greeting_bit | peer.id,
                                           std::as_writable_bytes(std::span(&it.theirs, 1)));
  it.sending =
      it.endpoint.send(greeting_bit | network_.id(), std::as_bytes(std::span(&it.ours, 1)), false);
}

void Link::agree() {
  Connection& it = *connection_;
  if (it.ours.ring < 0 || it.theirs.ring < 0 || !it.attachment) return;
  Arena& arena = *network_.arena();
  const ArenaMemory& peer = *it.attachment->memory();
  channel_ = &it.channel.emplace(arena, arena.memory().rings.at(it.ours.ring), peer,
                                 peer.rings.at(it.theirs.ring));
  network_.add(*channel_);
}

Endpoint& Link::endpoint() const { return connection_->endpoint; }

bool Link::peer_reads_our_memory() const { return connection_->theirs.reads_your_memory != 0; }

bool Link::read_peer_memory(std::uint64_t address, std::span<std::byte> into) const {
  return read_process(connection_->contact.header.pid, address, into);
}

}  // namespace ucg
