// The way to one other process: a channel in shared memory if both can use one, or the transport.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "transport/network.hpp"
#include "transport/shm/neighbor.hpp"

namespace ucg {

enum class Distance : std::uint8_t {
  same_node,     // the two may share memory
  same_machine,  // under one kernel, but kept apart by containers or the settings
  other_machine
};

// Costs a few words until it is used.
class Link {
 public:
  // The two ends must agree on the distance. The address must last.
  Link(Network& network, std::span<const std::byte> packed_address, Distance distance);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  Network& network() const { return network_; }
  Distance distance() const { return distance_; }
  std::int32_t pid() const { return PeerAddress::unpack(packed_address_).header.pid; }
  bool is_in_use() const { return connection_ != nullptr; }

  // For a peer that has started its transport since.
  void update_address(std::span<const std::byte> packed_address);

  // This end's part in opening a channel. Null if the two cannot share memory.
  Neighbor* greet();
  // Neither waits: call it until it returns true. The peer must do the same, except to open a link
  // with no channel. That link's first packet then waits for the peer, unless both have connected.
  bool open();
  bool connect();
  // Whether `open` needs nothing more from the peer.
  bool will_open();

  // Goes to the peer's Network::take_control, after all that was sent before. A failure is ignored.
  void send_notice(std::span<const std::byte> notice,
                   PacketHeader::Kind kind = PacketHeader::Kind::notice);
  // Tries the connection, where a notice would not. UCP may abort if the peer closes its context
  // while this connects, so it is only for a long wait.
  void ping();
  // Whether the latest control packet has left, or never will.
  bool is_flushed();

  // Like `peer_has_left`, and then also takes back what the peer holds. It may not know until a
  // notice has been sent, and of another machine only where failures are detected.
  bool peer_is_lost();
  // Whether the peer's context is known to be gone.
  bool peer_has_left();

  // Ends the traffic on the transport, if there was any. A peer answers with its own disconnect.
  void disconnect();
  enum class DisconnectState : std::uint8_t { done, unanswered, data_unacknowledged };
  DisconnectState disconnect_state();
  // Before the worker goes. It can close the other endpoints itself.
  void close_guarded_endpoint();
  // For a peer that has left: frees all that was held for it.
  void release();
  // For a neighbour that no group needs: lets go of the pages of its slots and heaps.
  void unmap_pages();
  // Frees what has come for a group that is gone.
  void discard_group(Tag group);

  // The rest needs an open link.
  Channel* channel() const { return channel_; }
  // The next fragment with this tag, if it has arrived. It lasts until the next peek or pop.
  std::optional<Fragment> peek(Tag tag) {
    return channel_ != nullptr ? channel_->peek(tag) : peek_packet(tag);
  }
  void pop(Tag tag) { channel_ != nullptr ? channel_->pop(tag) : pop_packet(tag); }

  // Only without a channel. Where failures are detected, a lost peer gives no transfer.
  const TransportLimits& limits() const;
  bool has_credit_for(std::size_t bytes);
  // The peer answers once it has used the message's packets so far. Returns the request's number.
  std::optional<std::uint32_t> request_credit(const Header& header);
  bool has_answered(std::uint32_t request) const;
  std::optional<Transfer> send_packet(const Header& header, std::span<const std::byte> data);
  std::optional<Transfer> offer(const Header& header, std::span<const std::byte> data,
                                bool wants_credit);
  // Of the rendezvous that `peek` has just returned.
  std::size_t offered_bytes(Tag tag) const;
  std::optional<Transfer> fetch(Tag tag, std::byte* into);

  // Only with a channel.
  bool peer_may_read_our_buffers() const { return may_be_read_; }
  // Returns false if the kernel refuses.
  bool read_peer_memory(std::uint64_t address, std::span<std::byte> into) const;
  // Nothing unless the data lies in a heap, which the peer has never failed to map.
  std::optional<HeapBuffer> find_in_heaps(std::span<const std::byte> data) const;
  void note_refused_mapping();
  // Null if the kernel or the settings refuse. It lasts until the next call.
  std::byte* map(const HeapBuffer& buffer, PeerHeaps::Access access);

 private:
  // How the two ends learn of each other's death.
  enum class Watch : std::uint8_t { none, liveness_socket, connection };
  struct Connection;

  Connection& connection();
  Watch watch_for(const PeerAddress::Header& peer) const;
  bool sees_socket_of(const PeerAddress::Header& peer) const;
  UcpEndpoint& ucp_endpoint();
  Endpoint& endpoint();
  bool exchange_handshakes();
  Transfer send(PacketHeader header, std::span<const std::byte> data, bool offers, bool staged);
  void send_control(PacketHeader::Kind kind, std::span<const std::byte> payload);
  std::optional<Fragment> peek_packet(Tag tag);
  void pop_packet(Tag tag);
  template <typename Step>
  auto unless_lost(Step step) -> decltype(step());

  Network& network_;
  Channel* channel_ = nullptr;
  std::span<const std::byte> packed_address_;
  std::unique_ptr<Connection> connection_;
  std::int32_t neighbors_pid_ = 0;  // here, since a cold connection costs further cache misses
  Distance distance_;
  bool open_ = false, lost_ = false, may_be_read_ = false;
};

}  // namespace ucg
