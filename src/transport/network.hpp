// This process's end of all communication: its worker, its arena and how others reach them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "transport/credits.hpp"
#include "transport/inbox.hpp"
#include "transport/liveness_socket.hpp"
#include "transport/loaded_transport.hpp"
#include "transport/shm/neighbor.hpp"
#include "transport/shm/peer_heaps.hpp"
#include "transport/staging.hpp"
#include "transport/ucp/worker.hpp"

namespace ucg {

// All that a peer needs in order to reach a process. The spans point into the packed form.
struct PeerAddress {
  struct Header {
    ProcessId id;
    std::uint64_t id_address;  // where the process keeps `id`: a safe thing to try a single copy on
    SegmentKey arena;
    std::uint64_t liveness_socket, socket_scope, pid_namespace;
    std::int32_t pid;
    std::uint32_t detects_failures;
    std::uint32_t worker_address_bytes, transport_address_bytes;
  };

  static PeerAddress unpack(std::span<const std::byte> packed);

  Header header;
  std::span<const std::byte> worker_address;     // empty if its transport has not started
  std::span<const std::byte> transport_address;  // empty if UCP is the transport
};

// Neighbours need nothing but their arenas, so the transport starts apart.
class Network final : private PacketHandler {
 public:
  struct Options {
    bool shared_memory, single_copy, libfabric;
    UcpContext::Options ucp;
    HeapFiles heaps{};
  };

  // If no shared memory can be had, all traffic goes through the transport.
  Network(ProcessId id, const Options& options);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  // Starts UCP, which watches connections under either transport, and then any other. It throws if
  // it cannot, and does nothing if it has already.
  void start_transport();

  ProcessId id() const { return id_; }
  std::vector<std::byte> packed_address() const;
  // Needs the transport.
  bool has_rdma() const { return transport_ ? transport_->has_rdma() : worker_->has_rdma(); }
  bool single_copy() const { return options_.single_copy; }
  const HeapFiles& heaps() const { return options_.heaps; }
  // The settings ask for it, but the host had none left.
  bool lacks_shared_memory() const { return lacks_shared_memory_; }
  bool detects_failures() const { return options_.ucp.detects_failures; }
  std::uint64_t socket_scope() const { return liveness_socket_.scope(); }

  // Null until the transport has started.
  Worker* worker() const { return worker_.get(); }
  // Null if UCP is the transport.
  LoadedTransport* transport() const { return transport_.get(); }
  Arena* arena() { return arena_ ? &*arena_ : nullptr; }
  Staging& staging() { return staging_; }
  CreditPool& credit_pool() { return credit_pool_; }

  // A peer's packets may come before this process has its address.
  Inbox& inbox_of(ProcessId peer);
  void drop_inbox(ProcessId peer) { inboxes_.erase(peer); }
  // The oldest notice or disconnect.
  std::optional<Control> take_control();
  bool has_early_data() {
    return early_memory_.in_use() > 0 || (arena_ && arena_->early_memory().in_use() > 0);
  }
  // For want of memory. Nothing more can arrive from its sender.
  bool lost_a_packet() const { return lost_a_packet_; }

  void poll_transport() {
    if (transport_ ? transport_->progress() : worker_ && worker_->progress()) note_activity();
  }
  // Also wherever else notices may come. Returns whether anything happened.
  bool poll_all();
  // Polling takes a system call, which is wasted if all links have channels.
  bool transport_carries_data = false;

  // Before a sleep, in this order, and with a look at all that is awaited between the two. The
  // first is as Doorbell::listen. The second returns false if there has been news since that look.
  bool listen_to_neighbors();
  bool arm_transports();
  // In place of the first, for a sleeper that awaits no data.
  void listen_for_notices() {
    if (arena_) arena_->doorbell().listen_for_notices();
  }
  // Any news makes one of these readable. Some are negative.
  std::array<int, 3> descriptors();
  void stop_listening() {
    if (arena_) arena_->doorbell().stop_listening();
  }

  // Changes whenever data moves, so that a waiter can tell a long transfer from a late peer.
  std::uint64_t activity() const { return activity_; }
  void note_activity() { ++activity_; }

  // A number that has not been returned before.
  std::uint64_t new_stamp() { return ++stamp_; }

  // Needs an arena. The neighbour is polled until it is released.
  std::unique_ptr<Neighbor> greet(const Neighbor::Address& address, bool reads_its_memory);
  void release(Neighbor& neighbor);
  // Takes back every slot that any neighbour has finished with.
  void collect_slots();

 private:
  void receive(const PacketHeader& header, std::span<const std::byte> data,
               Offer offer) noexcept override;

  ProcessId id_;
  Options options_;
  bool lacks_shared_memory_ = false, lost_a_packet_ = false;
  LivenessSocket liveness_socket_;  // goes out last
  std::unique_ptr<Worker> worker_;
  std::unique_ptr<LoadedTransport> transport_;
  std::optional<Arena> arena_;
  Staging staging_;
  CreditPool credit_pool_;
  EarlyMemory early_memory_;
  std::deque<Control> controls_;
  std::unordered_map<ProcessId, Inbox> inboxes_;
  std::vector<Neighbor*> neighbors_;
  std::uint64_t mailbox_events_ = 0;  // the arena's, at the latest look
  std::uint64_t activity_ = 0;
  std::uint64_t stamp_ = 0;
};

// What Network::has_rdma would say, for a tool that makes no call.
bool detect_rdma(bool libfabric);

}  // namespace ucg
