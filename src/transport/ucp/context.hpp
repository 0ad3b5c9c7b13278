// UCG's UCP context, with the site's and the user's settings, and UCG's where they say nothing.
#pragma once

#include <ucp/api/ucp_def.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ucg {

// A value of UCX_TLS.
class TransportList {
 public:
  // The one that is in force for UCG.
  TransportList();

  // Of any kind.
  bool allows_shared_memory() const;
  // Values to try in turn. UCP does not start if any kind of shared memory that it may use has run
  // out.
  std::vector<std::string> values_to_try() const;

 private:
  std::string without(std::initializer_list<std::string_view> names) const;

  bool forbids_ = false;  // the list is of what may not be used
  std::vector<std::string> listed_;
};

class UcpContext {
 public:
  struct Options {
    bool detects_failures = false;
    // UCX picks its transports by these. 0 if unknown.
    std::uint32_t job_size = 0, ranks_on_node = 0;

    bool spans_nodes() const { return ranks_on_node > 0 && job_size > ranks_on_node; }
  };

  UcpContext(const std::string& transports, const Options& options);

  ucp_context_h handle() const { return context_.get(); }
  // Whether UCX has found a working RDMA device that its settings allow.
  bool has_rdma() const { return has_rdma_; }
  bool reaches_other_hosts() const;
  // Loopback is none.
  std::size_t tcp_cards() const;
  // Each transport with its device, such as "tcp/eth0" and "rc_mlx5/mlx5_0:1".
  const std::vector<std::string>& resources() const { return resources_; }

 private:
  std::unique_ptr<ucp_context, void (*)(ucp_context_h)> context_;
  std::vector<std::string> resources_;
  bool has_rdma_ = false;
};

}  // namespace ucg
