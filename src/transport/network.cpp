#include "transport/network.hpp"

#include <unistd.h>

#include <cstring>
#include <utility>

#include "transport/namespaces.hpp"
#include "transport/shm/channel.hpp"
#include "util/error.hpp"

namespace ucg {

PeerAddress PeerAddress::unpack(std::span<const std::byte> packed) {
  const auto take = [&packed](std::size_t bytes) {
    return std::exchange(packed, packed.subspan(bytes)).first(bytes);
  };
  Header header{};
  std::memcpy(&header, take(sizeof header).data(), sizeof header);
  return {header, take(header.worker_address_bytes), take(header.transport_address_bytes), packed};
}

Network::Network(ProcessId id, const Options& options)
    : id_(id),
      heaps_(options.heaps),
      single_copy_(options.single_copy),
      detects_failures_(options.ucp.detects_failures),
      worker_(options.ucp),
      transport_(options.libfabric ? open_libfabric(*this) : nullptr) {
  worker_.deliver_to(*this);
  if (!options.shared_memory) return;
  try {
    lacks_shared_memory_ =
        arena_.emplace(worker_, SlotCounts::for_node(options.ucp.ranks_on_node)).is_private() &&
        worker_.wants_shared_memory();
  } catch (const Error&) {
    lacks_shared_memory_ = true;
  }
}

std::vector<std::byte> Network::packed_address() const {
  using Bytes = std::vector<std::byte>;
  const Bytes worker_address = worker_.address();
  const Bytes transport_address = transport_ ? transport_->address() : Bytes{};
  const Bytes key = arena_ ? arena_->key() : Bytes{};
  const PeerAddress::Header header{
      .id = id_,
      .id_address = reinterpret_cast<std::uintptr_t>(&id_),
      .arena_address = arena_ ? reinterpret_cast<std::uintptr_t>(&arena_->memory()) : 0,
      .liveness_socket = liveness_socket_.name(),
      .socket_scope = socket_scope(),
      .pid_namespace = namespace_id("pid"),
      .pid = getpid(),
      .detects_failures = detects_failures(),
      .worker_address_bytes = static_cast<std::uint32_t>(worker_address.size()),
      .transport_address_bytes = static_cast<std::uint32_t>(transport_address.size())};
  Bytes packed(sizeof header);
  std::memcpy(packed.data(), &header, sizeof header);
  for (const Bytes* part : {&worker_address, &transport_address, &key})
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

void Network::collect_slots() {
  for (Channel* channel : channels_)
    if (channel->slots_held() > 0) channel->collect();
}

bool Network::listen_to_neighbors() {
  for (Channel* channel : channels_) channel->lose_patience();
  return arena_ && arena_->doorbell().listen();
}

bool Network::arm_transports() {
  return !poll_all() && worker_.arm() && (!transport_ || transport_->arm());
}

std::array<int, 3> Network::descriptors() {
  return {worker_.descriptor(), transport_ ? transport_->descriptor() : -1,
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
