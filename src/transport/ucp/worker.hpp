// UCP's handles, owned: the worker and its endpoints.
#pragma once

#include <ucp/api/ucp_def.h>
#include <ucs/type/status.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "transport/transfer.hpp"
#include "transport/ucp/context.hpp"
#include "util/pool.hpp"

namespace ucg {

// UCG's own UCP context and worker, apart from any that the host MPI has.
class Worker final : private Tracker {
 public:
  explicit Worker(const UcpContext::Options& options = {});

  ucp_context_h context() const { return context_->handle(); }
  bool has_rdma() const { return context_->has_rdma(); }
  const UcpContext& ucp() const { return *context_; }
  ucp_worker_h handle() const { return worker_.get(); }
  std::vector<std::byte> address() const;

  // Before the first progress.
  void deliver_to(PacketHandler& handler);
  // Returns whether anything happened.
  bool progress();
  // Has the next event make the descriptor readable. Returns false if one awaits progress already.
  bool arm();
  int descriptor() const { return descriptor_; }
  Transfer send(ucp_ep_h endpoint, const PacketHeader& header, std::span<const std::byte> data,
                bool offers);
  Transfer fetch(Offer& offer, std::byte* into);
  const TransportLimits& limits() const { return limits_; }

  bool knows_device_memory() const { return knows_device_memory_; }
  bool is_device_memory(const void* address, std::size_t bytes) const;

 private:
  // It outlives its Transfer if UCP still needs it.
  struct Operation {
    Worker* worker = nullptr;
    PacketHeader header;
    ucs_status_t status = UCS_OK;
    bool released = false;
  };

  static ucs_status_t on_packet(void* self, const void* header, std::size_t header_bytes,
                                void* data, std::size_t bytes, const ucp_am_recv_param_t* how);
  static void on_completion(void* request, ucs_status_t status, void* operation);
  Transfer track(Operation& operation, void* result);
  bool test(void* request) override;
  void release(void* request) noexcept override;
  void decline(void* offer) noexcept override;

  PacketHandler* handler_ = nullptr;
  void* arriving_ = nullptr;  // the offer that the handler is being given
  Pool<Operation> operations_;
  std::unique_ptr<UcpContext> context_;
  std::unique_ptr<ucp_worker, void (*)(ucp_worker_h)> worker_;
  int descriptor_ = -1;  // UCP's
  TransportLimits limits_{};
  bool knows_device_memory_ = false;
};

// The worker must make no progress once this is gone, unless it was closed.
class UcpEndpoint final : public Endpoint {
 public:
  // A guarded one learns of its peer's death, but avoids UCP's shared memory. Both ends must agree.
  UcpEndpoint(Worker& worker, std::span<const std::byte> address, bool guarded);

  ucp_ep_h handle() const { return endpoint_; }
  // Never waits for the peer.
  void close();
  bool is_guarded() const { return guarded_; }

  Transfer send(const PacketHeader& header, std::span<const std::byte> data, bool offers) override {
    return worker_.send(endpoint_, header, data, offers);
  }
  Transfer fetch(Offer& offer, std::byte* into) override { return worker_.fetch(offer, into); }

 private:
  Worker& worker_;
  ucp_ep_h endpoint_ = nullptr;
  bool guarded_;
};

}  // namespace ucg
