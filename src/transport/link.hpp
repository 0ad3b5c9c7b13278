// The way to one other process: a channel in shared memory if both can use one, or else UCP.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "transport/channel.hpp"
#include "transport/network.hpp"

namespace ucg {

// Costs no more than the peer's contact until it is opened.
class Link {
 public:
  // The two ends must agree on `same_node`.
  Link(Network& network, std::span<const std::byte> packed_contact, bool same_node);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // Never waits. Call it until it returns true; within a node, the peer must call it too.
  bool open();

  // The rest needs an open link.
  Network& network() const { return network_; }
  Channel* channel() const { return channel_; }
  Endpoint& endpoint() const;
  bool peer_reads_our_memory() const;
  // Returns false if the kernel refuses.
  bool read_peer_memory(std::uint64_t address, std::span<std::byte> into) const;

 private:
  struct Connection;

  void greet();
  void agree();

  Network& network_;
  Channel* channel_ = nullptr;
  std::vector<std::byte> packed_contact_;
  std::unique_ptr<Connection> connection_;
  bool same_node_;
  bool open_ = false;
};

}  // namespace ucg
