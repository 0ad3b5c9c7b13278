#include "transport/network.hpp"

#include <unistd.h>

#include <cstring>
#include <utility>

#include "transport/namespaces.hpp"
#include "transport/ucp/segment_guard.hpp"
#include "util/error.hpp"
#include "util/process_state.hpp"

namespace ucg {

PeerAddress PeerAddress::unpack(std::span<const std::byte> packed) {
  const auto take = [&packed](std::size_t bytes) {
    return std::exchange(packed, packed.subspan(bytes)).first(bytes);
  };
  Header header{};
  std::memcpy(&header, take(sizeof header).data(), sizeof header);
  return {header, take(header.worker_address_bytes), take(header.transport_address_bytes)};
}

Network::Network(ProcessId id, const Options& options) : id_(id), options_(options) {
  if (!options.shared_memory || !TransportList().allows_shared_memory()) return;
  try {
    arena_.emplace(id, SlotCounts::for_node(options.ucp.ranks_on_node));
  } catch (const Error&) {
    lacks_shared_memory_ = true;
  }
}

void Network::start_transport() {
  if (worker_) return;
  const ProcessStateGuard state;
  // A child that the program forks meanwhile looks like an intruder too, so this tries again.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const SegmentGuard guard;
    auto worker = std::make_unique<Worker>(options_.ucp);
    auto transport = options_.libfabric ? open_libfabric(*this) : nullptr;
    if (!guard.restrict_to_owner()) continue;
    worker->deliver_to(*this);
    worker_ = std::move(worker);
    transport_ = std::move(transport);
    return;
  }
  throw Error(UCS_ERR_SHMEM_SEGMENT, "another process keeps attaching UCG's shared memory");
}

std::vector<std::byte> Network::packed_address() const {
  using Bytes = std::vector<std::byte>;
  const Bytes worker_address = worker_ ? worker_->address() : Bytes{};
  const Bytes transport_address = transport_ ? transport_->address() : Bytes{};
  const PeerAddress::Header header{
      .id = id_,
      .id_address = reinterpret_cast<std::uintptr_t>(&id_),
      .arena = arena_ ? arena_->key() : SegmentKey{},
      .liveness_socket = liveness_socket_.name(),
      .socket_scope = socket_scope(),
      .pid_namespace = namespace_id("pid"),
      .pid = getpid(),
      .detects_failures = detects_failures(),
      .worker_address_bytes = static_cast<std::uint32_t>(worker_address.size()),
      .transport_address_bytes = static_cast<std::uint32_t>(transport_address.size())};
  Bytes packed(sizeof header);
  std::memcpy(packed.data(), &header, sizeof header);
  for (const Bytes* part : {&worker_address, &transport_address})
    packed.insert(packed.end(), part->begin(), part->end());
  return packed;
}

Inbox& Network::inbox_of(ProcessId peer) {
  return inboxes_.try_emplace(peer, early_memory_, controls_).first->second;
}

void Network::receive(const PacketHeader& header, std::span<const std::byte> data,
                      Offer offer) noexcept {
  if (header.kind == PacketHeader::Kind::ping || header.receiver != id_) return;
  try {
    inbox_of(header.sender).add(header, data, std::move(offer));
  } catch (const std::bad_alloc&) {
    lost_a_packet_ = true;
  }
}

std::optional<Control> Network::take_control() {
  if (controls_.empty()) return std::nullopt;
  const Control control = controls_.front();
  controls_.pop_front();
  return control;
}

std::unique_ptr<Neighbor> Network::greet(const Neighbor::Address& address, bool reads_its_memory) {
  neighbors_.reserve(ArenaMemory::ring_count);  // nothing may fail once it has been greeted
  auto neighbor = std::make_unique<Neighbor>(*arena(), address, reads_its_memory);
  if (neighbor->offers_channel()) neighbors_.push_back(neighbor.get());
  return neighbor;
}

void Network::release(Neighbor& neighbor) {
  std::erase(neighbors_, &neighbor);
  neighbor.release();
}

bool Network::poll_all() {
  bool happened = worker_ && worker_->progress();
  happened |= transport_ && transport_->progress();
  if (const std::uint64_t events = arena_ ? arena_->memory().mailbox_events.load() : 0;
      events != mailbox_events_) {
    for (Neighbor* neighbor : neighbors_) happened |= neighbor->poll(controls_);
    mailbox_events_ = events;
  }
  if (happened) note_activity();
  return happened;
}

void Network::collect_slots() {
  for (Neighbor* neighbor : neighbors_)
    if (Channel* channel = neighbor->channel(); channel != nullptr && channel->slots_held() > 0)
      channel->collect();
}

bool Network::listen_to_neighbors() {
  for (Neighbor* neighbor : neighbors_)
    if (Channel* channel = neighbor->channel()) channel->lose_patience();
  return arena_ && arena_->doorbell().listen();
}

bool Network::arm_transports() {
  return !poll_all() && (!worker_ || worker_->arm()) && (!transport_ || transport_->arm());
}

std::array<int, 3> Network::descriptors() {
  return {worker_ ? worker_->descriptor() : -1, transport_ ? transport_->descriptor() : -1,
          arena_ ? arena_->doorbell().descriptor() : -1};
}

bool detect_rdma(bool libfabric) {
  struct : PacketHandler {
    void receive(const PacketHeader& /*header*/, std::span<const std::byte> /*data*/,
                 Offer /*offer*/) noexcept override {}
  } nobody;
  return libfabric ? open_libfabric(nobody)->has_rdma()
                   : UcpContext(TransportList().values_to_try().front(), {}).has_rdma();
}

}  // namespace ucg
