#include "transport/link.hpp"

#include <optional>

#include "transport/error.hpp"
#include "transport/namespaces.hpp"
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
  Connection(const Contact& peer, Watch its_watch) : contact(peer), watch(its_watch) {}

  Contact contact;
  Watch watch;
  std::optional<UcpEndpoint> ucp;
  std::unique_ptr<Endpoint> other;  // if UCP is not the transport
  std::optional<Attachment> attachment;
  std::optional<Channel> channel;
  bool greeted = false;
  Greeting ours, theirs;
  Transfer sending, receiving;
};

Link::Link(Network& network, std::span<const std::byte> packed_contact, Distance distance)
    : network_(network),
      packed_contact_(packed_contact.begin(), packed_contact.end()),
      distance_(distance) {}

Link::~Link() = default;

Link::Connection& Link::connection() {
  if (!connection_) {
    const Contact contact = Contact::unpack(packed_contact_);
    connection_ = std::make_unique<Connection>(contact, watch_for(contact.header));
  }
  return *connection_;
}

Link::Watch Link::watch_for(const Contact::Header& peer) const {
  if (!network_.detects_failures() || peer.detects_failures == 0) return Watch::none;
  const bool in_sight = distance_ != Distance::other_machine && peer.beacon_scope != 0 &&
                        peer.beacon_scope == network_.beacon_scope();
  return in_sight ? Watch::beacon : Watch::connection;
}

UcpEndpoint& Link::ucp_endpoint() {
  Connection& it = connection();
  if (it.ucp) return *it.ucp;
  // UCP's shared memory fails to connect to a process whose pid it cannot see.
  const bool is_hidden = distance_ != Distance::other_machine &&
                         it.contact.header.pid_namespace != namespace_id("pid");
  return it.ucp.emplace(network_.worker(), it.contact.worker_address,
                        it.watch == Watch::connection || is_hidden);
}

// Where failures are detected, a lost peer just stalls the link. Whoever waits knows its rank.
template <typename Step>
auto Link::unless_lost(Step step) -> decltype(step()) {
  try {
    if (!lost_) return step();
  } catch (const Error& error) {
    if (!network_.detects_failures() || !(is_loss_of_peer(error.status()) || peer_is_lost())) throw;
    lost_ = true;
  }
  return {};
}

bool Link::open() {
  if (channel_ != nullptr || endpoint_ != nullptr) return true;
  return unless_lost([this] { return advance_opening(); });
}

bool Link::advance_opening() {
  if (!connection_ && peer_is_lost()) return false;
  Connection& it = connection();
  if (distance_ == Distance::same_node) {
    if (!it.greeted) greet();
    if (network_.worker().progress()) network_.note_activity();
    if (!it.sending.finished() || !it.receiving.finished()) return false;
    agree();
    if (channel_ != nullptr) return true;
  }
  if (LoadedTransport* transport = network_.transport())
    it.other = transport->connect(it.contact.transport_address);
  endpoint_ = it.other ? it.other.get() : &ucp_endpoint();
  network_.transport_carries_data = true;
  return true;
}

void Link::greet() {
  Connection& it = *connection_;
  UcpEndpoint& endpoint = ucp_endpoint();
  const Contact::Header& peer = it.contact.header;
  Arena* arena = network_.arena();
  if (arena != nullptr && !it.contact.arena_key.empty() &&
      it.attachment.emplace(endpoint, it.contact.arena_key, peer.arena_address).memory()) {
    if (const Ring* ring = arena->take_ring())
      it.ours.ring = static_cast<std::int32_t>(ring - arena->memory().rings.data());
  }
  // The id tells the peer from another process that has its pid in this namespace.
  ProcessId seen = 0;
  it.ours.reads_your_memory =
      it.ours.ring >= 0 && network_.single_copy() &&
      read_peer_memory(peer.id_address, std::as_writable_bytes(std::span(&seen, 1))) &&
      seen == peer.id;

  const TagPair tags{.out = greeting_bit | network_.id(), .in = greeting_bit | peer.id};
  it.sending = endpoint.send(tags, std::as_bytes(std::span(&it.ours, 1)), false);
  it.receiving = endpoint.receive(tags, std::as_writable_bytes(std::span(&it.theirs, 1)));
  it.greeted = true;
}

void Link::agree() {
  Connection& it = *connection_;
  if (it.ours.ring < 0 || it.theirs.ring < 0 || !it.attachment) return;
  const ArenaMemory& peer = *it.attachment->memory();
  Arena& arena = *network_.arena();
  Channel& channel = it.channel.emplace(arena, arena.memory().rings.at(it.ours.ring), peer,
                                        peer.rings.at(it.theirs.ring));
  network_.add(channel);
  channel_ = &channel;
}

void Link::close() {
  if (!connection_) return;
  if (std::optional<UcpEndpoint>& endpoint = connection_->ucp) endpoint->close();
}

bool Link::peer_is_lost() {
  const Connection& it = connection();
  lost_ = lost_ || (it.ucp && it.ucp->broken) || (it.other && it.other->broken) ||
          (it.watch == Watch::beacon && Beacon::is_out(it.contact.header.id));
  return lost_;
}

Transfer Link::send_notice(std::span<const std::byte> notice) {
  if (connection().watch == Watch::none || peer_is_lost()) return {};
  return unless_lost([&] { return ucp_endpoint().send({.out = notice_tag}, notice, false); });
}

// A call that has broken off must leave nothing behind that points into its caller's memory.
bool Link::peer_may_read_our_buffers() const {
  return connection_->theirs.reads_your_memory != 0 && !network_.detects_failures();
}

bool Link::read_peer_memory(std::uint64_t address, std::span<std::byte> into) const {
  return read_process(connection_->contact.header.pid, address, into);
}

}  // namespace ucg
