// A bare UCP connection between two ranks, with UCX's default settings.
#pragma once

#include <ucp/api/ucp.h>

#include <cstddef>
#include <memory>
#include <span>

#include "mpi/abi/mpi.hpp"

namespace ucg::perf {

class UcpPair {
 public:
  // The two ranks make, use and destroy their ends together.
  explicit UcpPair(int peer);
  UcpPair(const UcpPair&) = delete;
  UcpPair& operator=(const UcpPair&) = delete;
  ~UcpPair();

  void exchange(std::span<const std::byte> outgoing, std::span<std::byte> incoming);

 private:
  void connect();
  ucs_status_t wait(ucs_status_ptr_t request);

  int peer_;
  std::unique_ptr<ucp_context, decltype(&ucp_cleanup)> context_{nullptr, ucp_cleanup};
  std::unique_ptr<ucp_worker, decltype(&ucp_worker_destroy)> worker_{nullptr, ucp_worker_destroy};
  ucp_ep_h endpoint_ = nullptr;  // goes with the worker
};

}  // namespace ucg::perf
