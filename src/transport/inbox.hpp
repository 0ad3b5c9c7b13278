// All that one peer has sent through a transport, put back in order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <span>

#include "transport/early_queue.hpp"
#include "transport/transfer.hpp"

namespace ucg {

// A packet that is about the link or its calls, and is none of their data.
struct Control {
  using Payload = std::array<std::byte, 192>;

  ProcessId sender;
  PacketHeader::Kind kind;
  Payload payload;
};

class Inbox {
 public:
  // Notices, diagnoses and disconnects go to `controls`.
  Inbox(EarlyMemory& memory, std::deque<Control>& controls)
      : fragments(memory), memory_(memory), controls_(controls), ahead_(&memory) {}

  void add(const PacketHeader& header, std::span<const std::byte> data, Offer offer);

  EarlyQueue fragments;
  std::uint64_t credit = 0;        // the most that the peer has granted
  std::uint32_t received = 0;      // packets, with no gap
  std::uint32_t acknowledged = 0;  // of our packets
  std::uint32_t credited = 0;      // the same, when it last sent credit alone
  bool wants_credit = false;
  bool has_shaken_hands = false, has_disconnected = false;

 private:
  struct Packet {
    PacketHeader header;
    EarlyFragment content;
  };

  void accept(Packet& packet);

  EarlyMemory& memory_;
  std::deque<Control>& controls_;
  std::pmr::map<std::uint32_t, Packet> ahead_;  // of their turn, by number
};

}  // namespace ucg
