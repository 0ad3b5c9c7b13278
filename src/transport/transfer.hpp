// Packets that do not go through UCG's shared memory, whichever library carries them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "transport/header.hpp"

namespace ucg {

// Random, so that jobs that meet later cannot clash, and a stranger cannot guess it.
using ProcessId = std::uint64_t;

struct PacketHeader {
  enum class Kind : std::uint32_t {
    data,
    data_without_credit,  // a rendezvous that would have been eager
    credit_request,       // amid a message's packets, and answered when its turn comes
    credit,
    handshake,
    notice,
    diagnosis,
    disconnect,
    ping,  // only tries the connection, and has no number
  };

  bool is_of_message() const { return kind <= Kind::credit_request; }

  Header header;  // of its message
  ProcessId sender = 0, receiver = 0;
  std::uint64_t credit = 0;    // all that the sender has ever granted
  std::uint32_t number = 0;    // of all packets on the link, which may arrive in any order
  std::uint32_t received = 0;  // how many packets the sender has had
  Kind kind = Kind::data;
};

// Follows the transfers that it has started and the offers that it has received, each by a handle
// of its own kind.
class Tracker {
 public:
  // Returns true at the end. Throws Error if that is a bad end.
  virtual bool test(void* request) = 0;
  // The request need not have ended. No library can stop it.
  virtual void release(void* request) noexcept = 0;
  virtual void decline(void* /*offer*/) noexcept {}

 protected:
  ~Tracker() = default;
};

// A send or fetch under way. Dropping it may leave its buffer in use.
class Transfer {
 public:
  Transfer() = default;
  Transfer(Tracker& tracker, void* request) : tracker_(&tracker), request_(request) {}
  Transfer(Transfer&& other) noexcept
      : tracker_(other.tracker_), request_(std::exchange(other.request_, nullptr)) {}
  Transfer& operator=(Transfer&& other) noexcept {
    std::swap(tracker_, other.tracker_);
    std::swap(request_, other.request_);
    return *this;
  }
  ~Transfer() {
    if (request_ != nullptr) tracker_->release(request_);
  }

  // Throws if the transfer failed.
  bool finished() {
    if (request_ == nullptr) return true;
    if (!tracker_->test(request_)) return false;
    tracker_->release(std::exchange(request_, nullptr));
    return true;
  }
  // Whether it has ended, well or badly.
  bool over() noexcept {
    try {
      return finished();
    } catch (...) {
      return true;
    }
  }

 private:
  Tracker* tracker_ = nullptr;
  void* request_ = nullptr;
};

// Data that stays with its sender until it is fetched. Dropping the offer declines it.
class Offer {
 public:
  Offer() = default;
  Offer(Tracker& tracker, void* handle, std::size_t bytes)
      : tracker_(&tracker), handle_(handle), bytes_(bytes) {}
  Offer(Offer&& other) noexcept
      : tracker_(other.tracker_), handle_(other.take_handle()), bytes_(other.bytes_) {}
  Offer& operator=(Offer&&) = delete;
  ~Offer() {
    if (handle_ != nullptr) tracker_->decline(handle_);
  }

  // 0 if there is no offer.
  std::size_t bytes() const { return bytes_; }
  void* take_handle() { return std::exchange(handle_, nullptr); }

 private:
  Tracker* tracker_ = nullptr;
  void* handle_ = nullptr;
  std::size_t bytes_ = 0;
};

// Gets every packet, from inside the transport's progress. The data lasts only for the call.
class PacketHandler {
 public:
  virtual void receive(const PacketHeader& header, std::span<const std::byte> data,
                       Offer offer) noexcept = 0;

 protected:
  ~PacketHandler() = default;
};

// In bytes. Only the sender applies them, so processes may differ.
struct TransportLimits {
  std::size_t packet;
  std::size_t eager;  // a longer message waits for its receiver
  // Cutting a very long message costs little, lets both ends see that it moves, and bounds what a
  // receiver with a gapped buffer must hold.
  std::size_t offer = 4 << 20U;
  // A request to fetch waits behind the data that goes the same way. If two ranks offered each
  // other long messages, these would so travel in turn.
  bool is_one_stream = false;
};

// One peer.
class Endpoint {
 public:
  Endpoint() = default;
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  virtual ~Endpoint() = default;

  // With `offers`, the data must not be empty, and is read only if the peer fetches it.
  virtual Transfer send(const PacketHeader& header, std::span<const std::byte> data,
                        bool offers) = 0;
  // Leaves the offer alone if it throws std::bad_alloc.
  virtual Transfer fetch(Offer& offer, std::byte* into) = 0;

  bool broken = false;  // the connection has failed, for good
};

}  // namespace ucg
