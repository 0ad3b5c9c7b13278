#include "transport/link.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "transport/namespaces.hpp"
#include "transport/shm/single_copy.hpp"
#include "util/error.hpp"

namespace ucg {
namespace {

using Kind = PacketHeader::Kind;

// Even if nobody has waited for it yet. False if there is no telling.
bool has_exited(pid_t pid) {
  const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  pollfd end{process.get(), POLLIN};
  return process ? poll(&end, 1, 0) == 1 : errno == ESRCH;
}

}  // namespace

struct Link::Connection {
  Connection(Network& network, const PeerAddress& peer, Watch its_watch)
      : address(peer),
        watch(its_watch),
        inbox(network.inbox_of(peer.header.id)),
        credits(network.credit_pool()) {}

  bool is_broken() const { return (ucp && ucp->broken) || (other && other->broken); }

  PeerAddress address;
  Watch watch;
  Inbox& inbox;
  Credits credits;
  std::optional<UcpEndpoint> ucp;
  std::unique_ptr<Endpoint> other;  // if UCP is not the transport
  std::unique_ptr<Neighbor> neighbor;
  PeerHeaps heaps;
  bool sent_handshake = false, has_disconnected = false, refuses_mapping = false;
  std::uint32_t sent = 0;
  std::optional<std::uint32_t> latest_data;  // its number
  Transfer control, ping;                    // the latest of each
};

Link::Link(Network& network, std::span<const std::byte> packed_address, Distance distance)
    : network_(network), packed_address_(packed_address), distance_(distance) {
  if (distance_ != Distance::same_node) ++network_.credit_pool().peers;
}

Link::~Link() {
  if (distance_ != Distance::same_node) --network_.credit_pool().peers;
}

void Link::update_address(std::span<const std::byte> packed_address) {
  packed_address_ = packed_address;
  if (connection_) connection_->address = PeerAddress::unpack(packed_address);
}

Link::Connection& Link::connection() {
  if (!connection_) {
    const PeerAddress address = PeerAddress::unpack(packed_address_);
    connection_ = std::make_unique<Connection>(network_, address, watch_for(address.header));
  }
  return *connection_;
}

Link::Watch Link::watch_for(const PeerAddress::Header& peer) const {
  if (!network_.detects_failures() || peer.detects_failures == 0) return Watch::none;
  return sees_socket_of(peer) ? Watch::liveness_socket : Watch::connection;
}

bool Link::sees_socket_of(const PeerAddress::Header& peer) const {
  return distance_ != Distance::other_machine && peer.socket_scope != 0 &&
         peer.socket_scope == network_.socket_scope();
}

UcpEndpoint& Link::ucp_endpoint() {
  Connection& it = connection();
  if (it.ucp) return *it.ucp;
  if (network_.worker() == nullptr || it.address.worker_address.empty())
    throw Error(UCS_ERR_UNREACHABLE, "cannot reach a peer but through shared memory");
  // UCP's shared memory fails to connect to a process whose pid it cannot see.
  const bool is_hidden = distance_ != Distance::other_machine &&
                         it.address.header.pid_namespace != namespace_id("pid");
  return it.ucp.emplace(*network_.worker(), it.address.worker_address,
                        it.watch == Watch::connection || is_hidden);
}

// It is made for the first packet, since a peer that has only sent may be gone by now.
Endpoint& Link::endpoint() {
  Connection& it = connection();
  LoadedTransport* transport = network_.transport();
  if (transport == nullptr || channel_ != nullptr || (distance_ == Distance::same_node && !open_))
    return ucp_endpoint();
  if (!it.other) it.other = transport->connect(it.address.transport_address);
  return *it.other;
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

Neighbor* Link::greet() {
  Connection& it = connection();
  const PeerAddress::Header& peer = it.address.header;
  Arena* arena = network_.arena();
  if (it.neighbor || distance_ != Distance::same_node || arena == nullptr || peer.arena.bytes == 0)
    return it.neighbor.get();
  neighbors_pid_ = peer.pid;
  // The id tells the peer from another process that has its pid in this namespace.
  ProcessId seen = 0;
  const bool reads_its_memory =
      network_.single_copy() &&
      read_peer_memory(peer.id_address, std::as_writable_bytes(std::span(&seen, 1))) &&
      seen == peer.id;
  it.neighbor = network_.greet({peer.id, peer.arena, peer.pid}, reads_its_memory);
  return it.neighbor.get();
}

bool Link::open() {
  if (open_) return true;
  if (Neighbor* neighbor = greet()) {
    if (!neighbor->is_settled()) return false;
    channel_ = neighbor->channel();
    // A call that has broken off must leave nothing behind that points into its caller's memory.
    may_be_read_ =
        channel_ != nullptr && neighbor->reads_our_memory() && !network_.detects_failures();
    // The arena of a peer that has died is gone, and the transport would only complain.
    if (channel_ == nullptr && connection_->inbox.received == 0 && peer_is_lost()) return false;
  }
  network_.transport_carries_data |= channel_ == nullptr;
  return open_ = true;
}

bool Link::connect() { return open() && (channel_ != nullptr || exchange_handshakes()); }

bool Link::will_open() {
  Neighbor* neighbor = greet();
  return neighbor == nullptr || neighbor->is_settled();
}

bool Link::exchange_handshakes() {
  return unless_lost([this] {
    Connection& it = connection();
    if (!it.sent_handshake) {
      if (peer_is_lost()) return false;
      it.control = send({.kind = Kind::handshake}, {}, false, true);
      it.sent_handshake = true;
    }
    if (it.inbox.has_shaken_hands && is_flushed()) return true;
    network_.poll_all();
    if (!network_.detects_failures() && !it.inbox.has_shaken_hands && endpoint().broken)
      throw Error(UCS_ERR_CONNECTION_RESET, "cannot connect to a peer");
    return it.inbox.has_shaken_hands && is_flushed();
  });
}

// A packet that has its number must go, or all later ones would wait for it.
Transfer Link::send(PacketHeader header, std::span<const std::byte> data, bool offers,
                    bool staged) {
  Connection& it = connection();
  Endpoint& to = endpoint();
  header.sender = network_.id();
  header.receiver = it.address.header.id;
  header.credit = it.credits.grant();
  header.number = it.sent;
  header.received = it.inbox.received;
  Transfer transfer =
      staged ? network_.staging().send(to, header, data, offers) : to.send(header, data, offers);
  if (header.is_of_message()) it.latest_data = it.sent;
  ++it.sent;
  return transfer;
}

void Link::send_control(Kind kind, std::span<const std::byte> payload) {
  Connection& it = connection();
  if (it.has_disconnected || (it.inbox.has_disconnected && kind != Kind::disconnect)) return;
  // Credits are frequent, and it takes system calls to see whether a peer has left.
  if ((kind != Kind::credit || it.sent == 0) && peer_has_left()) return;
  try {
    it.control = send({.kind = kind}, payload, false, true);
  } catch (const Error& error) {
    lost_ |= network_.detects_failures() && is_loss_of_peer(error.status());
  }
}

void Link::send_notice(std::span<const std::byte> notice, Kind kind) {
  const Connection& it = connection();
  // A connection shows that the peer has died only if it is used.
  if (!it.neighbor || !it.neighbor->is_settled() || it.neighbor->channel() == nullptr ||
      it.watch == Watch::connection)
    send_control(kind, notice);
  else if (!lost_)
    it.neighbor->post(kind, notice);
}

// Libfabric tries to reach a dead peer for ever, so only UCP can tell.
void Link::ping() {
  Connection& it = connection();
  if (it.watch != Watch::connection || network_.transport() == nullptr || !it.ping.over()) return;
  it.ping = unless_lost(
      [&] { return network_.staging().send(ucp_endpoint(), {.kind = Kind::ping}, {}, false); });
}

bool Link::is_flushed() {
  Connection* it = connection_.get();
  if (it == nullptr || lost_ || it->is_broken()) return true;
  return it->control.over() && (!it->neighbor || it->neighbor->is_flushed());
}

bool Link::peer_has_left() {
  const PeerAddress::Header peer = PeerAddress::unpack(packed_address_).header;
  if (lost_) return true;
  // A child that it has forked keeps its socket open.
  if (sees_socket_of(peer) && (LivenessSocket::is_closed(peer.liveness_socket) ||
                               (peer.pid_namespace == namespace_id("pid") && has_exited(peer.pid))))
    return true;
  const Connection* it = connection_.get();
  return it != nullptr &&
         (it->is_broken() || (it->inbox.has_disconnected && it->has_disconnected && is_flushed()));
}

bool Link::peer_is_lost() {
  lost_ = peer_has_left();
  if (lost_ && channel_ != nullptr) channel_->abandon();
  return lost_;
}

void Link::disconnect() {
  Connection& it = connection();
  if (channel_ != nullptr || (it.sent == 0 && it.inbox.received == 0)) return;
  send_control(Kind::disconnect, {});
  it.has_disconnected = true;
}

Link::DisconnectState Link::disconnect_state() {
  const Connection* it = connection_.get();
  // Another context of this process cannot answer while its thread waits here.
  if (it == nullptr ||
      (distance_ != Distance::other_machine && it->address.header.pid == getpid() &&
       it->address.header.pid_namespace == namespace_id("pid")))
    return DisconnectState::done;
  if ((!it->has_disconnected && is_flushed()) || peer_has_left()) return DisconnectState::done;
  const bool acknowledged = !it->latest_data || it->inbox.has_disconnected ||
                            is_before(*it->latest_data, it->inbox.acknowledged);
  return acknowledged ? DisconnectState::unanswered : DisconnectState::data_unacknowledged;
}

void Link::close_guarded_endpoint() {
  if (!connection_) return;
  if (std::optional<UcpEndpoint>& it = connection_->ucp; it && it->is_guarded()) it->close();
}

void Link::release() {
  if (connection_) {
    Connection& it = *connection_;
    channel_ = nullptr;
    if (it.neighbor) network_.release(*it.neighbor);
    if (it.ucp) it.ucp->close();
    connection_.reset();
  }
  network_.drop_inbox(PeerAddress::unpack(packed_address_).header.id);
}

void Link::unmap_pages() {
  if (channel_ == nullptr) return;
  channel_->unmap_slots();
  connection_->heaps.unmap();
}

void Link::discard_group(Tag group) {
  if (!connection_) return;
  if (channel_ != nullptr) channel_->discard_group(group);
  while (const std::optional<Tag> tag = connection_->inbox.fragments.tag_of_group(group))
    pop_packet(*tag);
}

std::optional<Fragment> Link::peek_packet(Tag tag) {
  const EarlyFragment* early = connection_->inbox.fragments.front(tag);
  return early != nullptr ? std::optional(early->view()) : std::nullopt;
}

void Link::pop_packet(Tag tag) {
  Connection& it = *connection_;
  const Fragment fragment = it.inbox.fragments.front(tag)->view();
  const bool widens = fragment.protocol == Protocol::request_to_send ||
                      (!fragment.brings_data() && std::exchange(it.inbox.wants_credit, false));
  if (fragment.brings_data()) it.credits.refund(fragment.data.size());
  it.inbox.fragments.pop(tag);
  if (widens) it.credits.widen();
  if (widens || it.credits.is_overdue()) send_control(Kind::credit, {});
}

const TransportLimits& Link::limits() const {
  const LoadedTransport* transport = network_.transport();
  return transport != nullptr ? transport->limits() : network_.worker()->limits();
}

bool Link::has_credit_for(std::size_t bytes) {
  const std::size_t packet = limits().packet;
  const std::uint64_t price = bytes <= packet ? Credits::price_of(bytes)
                                              : ((bytes / packet) + 1) * Credits::price_of(packet);
  const Connection& it = *connection_;
  if (it.credits.can_afford(price, it.inbox.credit)) return true;
  network_.poll_transport();  // which a rank that only sends has had no cause to do
  return it.credits.can_afford(price, it.inbox.credit);
}

std::optional<std::uint32_t> Link::request_credit(const Header& header) {
  return unless_lost([&] {
    const std::uint32_t number = connection_->sent;
    connection_->control = send({.header = header, .kind = Kind::credit_request}, {}, false, true);
    return std::optional(number);
  });
}

bool Link::has_answered(std::uint32_t request) const {
  return is_before(request, connection_->inbox.credited);
}

std::optional<Transfer> Link::send_packet(const Header& header, std::span<const std::byte> data) {
  return unless_lost([&] {
    std::optional transfer = send({header}, data, false, network_.detects_failures());
    connection_->credits.spend(data.size());
    return transfer;
  });
}

std::optional<Transfer> Link::offer(const Header& header, std::span<const std::byte> data,
                                    bool wants_credit) {
  const Kind kind = wants_credit ? Kind::data_without_credit : Kind::data;
  return unless_lost([&] {
    return std::optional(
        send({.header = header, .kind = kind}, data, true, network_.detects_failures()));
  });
}

std::size_t Link::offered_bytes(Tag tag) const {
  return connection_->inbox.fragments.front(tag)->offer.bytes();
}

std::optional<Transfer> Link::fetch(Tag tag, std::byte* into) {
  Offer& offer = connection_->inbox.fragments.front(tag)->offer;
  return unless_lost([&] {
    return std::optional(network_.detects_failures()
                             ? network_.staging().fetch(endpoint(), offer, into)
                             : endpoint().fetch(offer, into));
  });
}

bool Link::read_peer_memory(std::uint64_t address, std::span<std::byte> into) const {
  return read_process(neighbors_pid_, address, into);
}

std::optional<HeapBuffer> Link::find_in_heaps(std::span<const std::byte> data) const {
  const std::optional<HeapBuffer> found = HeapBuffer::find(network_.heaps(), data);
  return found && !connection_->refuses_mapping && !network_.detects_failures() ? found
                                                                                : std::nullopt;
}

void Link::note_refused_mapping() { connection_->refuses_mapping = true; }

std::byte* Link::map(const HeapBuffer& buffer, PeerHeaps::Access access) {
  Connection& it = *connection_;
  return network_.single_copy() ? it.heaps.map(it.address.header.pid, buffer, access) : nullptr;
}

}  // namespace ucg
