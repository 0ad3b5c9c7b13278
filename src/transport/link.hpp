// The way to one other process: a channel in shared memory if both can use one, or the transport.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "transport/channel.hpp"
#include "transport/network.hpp"

namespace ucg {

enum class Distance : std::uint8_t {
  same_node,     // the two may share memory
  same_machine,  // under one kernel, but kept apart by containers or the settings
  other_machine
};

// Costs no more than the peer's contact until it is opened.
class Link {
 public:
  // The two ends must agree on the distance.
  Link(Network& network, std::span<const std::byte> packed_contact, Distance distance);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // Never waits. Call it until it returns true; within a node, the peer must call it too.
  bool open();
  Distance distance() const { return distance_; }
  bool is_in_use() const { return connection_ != nullptr; }
  // Never waits for the peer. Nothing may be sent afterwards.
  void close();

  // For failure detection. It may not know until a notice has been sent.
  bool peer_is_lost();
  // Goes to the peer's receive of `notice_tag`, unless the peer is lost or detects no failures.
  Transfer send_notice(std::span<const std::byte> notice);

  // The rest needs an open link.
  Network& network() const { return network_; }
  Channel* channel() const { return channel_; }

  // Only without a channel.
  Transfer send(TagPair tags, std::span<const std::byte> data, bool confirmed) const {
    Staging* staging = network_.staging();
    return staging != nullptr ? staging->send(*endpoint_, tags, data, confirmed)
                              : endpoint_->send(tags, data, confirmed);
  }
  Transfer receive(TagPair tags, std::span<std::byte> into) const {
    Staging* staging = network_.staging();
    return staging != nullptr ? staging->receive(*endpoint_, tags, into)
                              : endpoint_->receive(tags, into);
  }

  // Only with a channel.
  bool peer_may_read_our_buffers() const;
  // Returns false if the kernel refuses.
  bool read_peer_memory(std::uint64_t address, std::span<std::byte> into) const;

 private:
  // How the two ends learn of each other's death.
  enum class Watch : std::uint8_t { none, beacon, connection };
  struct Connection;

  Connection& connection();
  Watch watch_for(const Contact::Header& peer) const;
  UcpEndpoint& ucp_endpoint();
  bool advance_opening();
  void greet();
  void agree();
  template <typename Step>
  auto unless_lost(Step step) -> decltype(step());

  Network& network_;
  Channel* channel_ = nullptr;
  Endpoint* endpoint_ = nullptr;
  std::vector<std::byte> packed_contact_;
  std::unique_ptr<Connection> connection_;
  Distance distance_;
  bool lost_ = false;
};

}  // namespace ucg
