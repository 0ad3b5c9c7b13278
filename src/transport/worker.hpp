// UCP's handles, owned: the worker, its endpoints, and transfers on them.
#pragma once

#include <ucp/api/ucp_def.h>

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "transport/tag.hpp"

namespace ucg {

// A send, receive or flush under way. Dropping it gives up on it.
class Transfer {
 public:
  Transfer() = default;
  // Takes what a UCP call returned, and throws if that is an error.
  Transfer(ucp_worker_h worker, void* result);
  Transfer(Transfer&& other) noexcept
      : worker_(other.worker_), request_(std::exchange(other.request_, nullptr)) {}
  Transfer& operator=(Transfer&& other) noexcept {
    std::swap(worker_, other.worker_);
    std::swap(request_, other.request_);
    return *this;
  }
  ~Transfer() {
    if (request_ != nullptr) abandon();
  }

  // Throws if the transfer failed.
  bool finished() { return request_ == nullptr || test(); }

 private:
  bool test();
  void abandon();

  ucp_worker_h worker_ = nullptr;
  void* request_ = nullptr;
};

// UCG's own UCP context and worker, apart from any that the host MPI has.
class Worker {
 public:
  explicit Worker(bool has_rdma_device = false);

  ucp_context_h context() const { return context_.get(); }
  ucp_worker_h handle() const { return worker_.get(); }
  std::vector<std::byte> address() const;

  // Returns whether anything happened.
  bool progress();
  Transfer receive(Tag tag, std::span<std::byte> into);

  bool knows_device_memory() const { return knows_device_memory_; }
  bool is_device_memory(const void* address, std::size_t bytes) const;

 private:
  std::unique_ptr<ucp_context, void (*)(ucp_context_h)> context_;
  std::unique_ptr<ucp_worker, void (*)(ucp_worker_h)> worker_;
  bool knows_device_memory_;
};

// Lives as long as its worker, which closes it.
class Endpoint {
 public:
  Endpoint(Worker& worker, std::span<const std::byte> address);

  ucp_ep_h handle() const { return endpoint_; }

  // A confirmed send ends only when the peer has asked for the message.
  Transfer send(Tag tag, std::span<const std::byte> data, bool confirmed);

 private:
  ucp_worker_h worker_;
  ucp_ep_h endpoint_ = nullptr;
};

}  // namespace ucg
