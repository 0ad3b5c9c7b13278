// Another process of this node: how the two open a channel, and the notices that pass beside it.
//
// Containers and kernel policy can let one of the two reach the other and not the reverse. So each
// attaches the other's arena, and writes in its own what has worked. One that could not attach
// needs no answer, so no transport takes part.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <optional>
#include <span>

#include "transport/shm/channel.hpp"

namespace ucg {

class Neighbor {
 public:
  struct Address {
    ProcessId id;
    SegmentKey arena;
    std::int32_t pid;
  };

  // Greets it. `reads_its_memory`: by single copy.
  Neighbor(Arena& arena, const Address& address, bool reads_its_memory);
  Neighbor(const Neighbor&) = delete;
  Neighbor& operator=(const Neighbor&) = delete;

  // Null if it could not be attached.
  ArenaMemory* memory() const { return reinterpret_cast<ArenaMemory*>(mapping_.get()); }
  // Whether this end has all that a channel needs.
  bool offers_channel() const { return mapping_ && ring_ != nullptr; }
  // Whether it is known by now if the two have a channel.
  bool is_settled() { return is_settled_ || read_greeting(); }
  // Null unless it is settled that they have one.
  Channel* channel() { return channel_ ? &*channel_ : nullptr; }
  bool reads_our_memory() const { return theirs_->reads_your_memory; }

  // Needs a channel. It may have to wait for room, and then leaves in a later poll.
  void post(PacketHeader::Kind kind, std::span<const std::byte> payload);
  bool is_flushed() const { return backlog_.empty(); }
  // Appends the notices that have come. Returns whether anything happened. It is needed only after
  // this process's ArenaMemory::mailbox_events has risen.
  bool poll(std::deque<Control>& arrived);

  // For one that has left: frees all that it held in this process's arena.
  void release();

 private:
  bool read_greeting();
  bool flush();

  Arena& arena_;
  Mapping mapping_;
  Ring* ring_;
  Greeting* ours_ = nullptr;
  const Greeting* theirs_ = nullptr;
  const Mailbox* incoming_ = nullptr;
  bool is_settled_ = false;
  std::optional<Channel> channel_;
  std::list<Control> backlog_;
};

}  // namespace ucg
