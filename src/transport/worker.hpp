// UCP's handles, owned: the worker and its endpoints.
#pragma once

#include <ucp/api/ucp_def.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "transport/transfer.hpp"

namespace ucg {

// UCG's own UCP context and worker, apart from any that the host MPI has.
class Worker final : private Tracker {
 public:
  explicit Worker(bool has_rdma_device = false, bool detects_failures = false);

  ucp_context_h context() const { return context_.get(); }
  ucp_worker_h handle() const { return worker_.get(); }
  std::vector<std::byte> address() const;

  // Returns whether anything happened.
  bool progress();
  Transfer receive(Tag tag, std::span<std::byte> into);
  // Takes what a UCP call returned, and throws if that is an error.
  Transfer track(void* result);

  // By UCX's settings, whether or not it got any.
  bool wants_shared_memory() const { return wants_shared_memory_; }
  bool knows_device_memory() const { return knows_device_memory_; }
  bool is_device_memory(const void* address, std::size_t bytes) const;

 private:
  bool test(void* request) override;
  void cancel(void* request) noexcept override;
  void release(void* request) noexcept override;

  std::unique_ptr<ucp_context, void (*)(ucp_context_h)> context_;
  std::unique_ptr<ucp_worker, void (*)(ucp_worker_h)> worker_;
  bool wants_shared_memory_ = false;
  bool knows_device_memory_ = false;
};

// The worker must make no progress once this is gone.
class UcpEndpoint final : public Endpoint {
 public:
  // A guarded one learns of its peer's death, but avoids UCP's shared memory. Both ends must agree.
  UcpEndpoint(Worker& worker, std::span<const std::byte> address, bool guarded);

  ucp_ep_h handle() const { return endpoint_; }
  // Before the worker goes. It can close the others itself, but not a guarded one that is in use.
  void close();

  Transfer send(TagPair tags, std::span<const std::byte> data, bool confirmed) override;
  Transfer receive(TagPair tags, std::span<std::byte> into) override {
    return worker_.receive(tags.in, into);
  }

 private:
  Worker& worker_;
  ucp_ep_h endpoint_ = nullptr;
  bool guarded_;
};

}  // namespace ucg
