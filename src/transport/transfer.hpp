// Tagged messages that do not go through UCG's shared memory, whichever library carries them.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "transport/tag.hpp"

namespace ucg {

// Follows the sends and receives that it has started, each by a handle of its own kind.
class Tracker {
 public:
  // Returns true at the end. Throws Error if that is a bad end.
  virtual bool test(void* request) = 0;
  // Ends a receive that has no message yet. No library can stop anything else.
  virtual void cancel(void* request) noexcept = 0;
  // The request need not have ended.
  virtual void release(void* request) noexcept = 0;

 protected:
  ~Tracker() = default;
};

// A send or receive under way. Dropping it cancels it, which may leave its buffer in use.
class Transfer {
 public:
  Transfer() = default;
  // A null request has ended already.
  Transfer(Tracker& tracker, void* request) : tracker_(&tracker), request_(request) {}
  Transfer(Transfer&& other) noexcept
      : tracker_(other.tracker_), request_(std::exchange(other.request_, nullptr)) {}
  Transfer& operator=(Transfer&& other) noexcept {
    std::swap(tracker_, other.tracker_);
    std::swap(request_, other.request_);
    return *this;
  }
  ~Transfer() {
    if (request_ == nullptr) return;
    tracker_->cancel(request_);
    tracker_->release(request_);
  }

  // Throws if the transfer failed.
  bool finished() {
    if (request_ == nullptr) return true;
    if (!tracker_->test(request_)) return false;
    tracker_->release(std::exchange(request_, nullptr));
    return true;
  }
  // Looks without taking the result.
  bool is_under_way() const { return request_ != nullptr && !tracker_->test(request_); }
  // Whether it has ended, well or badly.
  bool over() noexcept {
    try {
      return finished();
    } catch (...) {
      return true;
    }
  }
  void cancel() {
    if (request_ != nullptr) tracker_->cancel(request_);
  }

 private:
  Tracker* tracker_ = nullptr;
  void* request_ = nullptr;
};

// One peer. Messages with the same tag match in order.
class Endpoint {
 public:
  Endpoint() = default;
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  virtual ~Endpoint() = default;

  // A confirmed send ends only when the peer has asked for the message.
  virtual Transfer send(TagPair tags, std::span<const std::byte> data, bool confirmed) = 0;
  virtual Transfer receive(TagPair tags, std::span<std::byte> into) = 0;

  bool broken = false;  // the connection has failed, for good
};

}  // namespace ucg
