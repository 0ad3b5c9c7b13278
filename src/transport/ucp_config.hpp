// The settings of UCG's UCP context: the user's, and UCG's own where the user has said nothing.
#pragma once

#include <ucp/api/ucp_def.h>

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ucg {

class UcpConfig {
 public:
  UcpConfig(bool has_rdma_device, bool detects_failures);

  const ucp_config_t* handle() const { return config_.get(); }
  // Whether the user's UCX_TLS does.
  bool allows_shared_memory() const { return allows({"sm", "shm", "mm", "sysv", "posix"}); }

  // Values of UCX_TLS to try in turn. UCP does not start if any kind of shared memory that it may
  // use has run out.
  std::vector<std::string> transports_to_try() const;
  void set(const std::string& name, const std::string& value);

 private:
  bool allows(std::initializer_list<std::string_view> names) const;
  std::string without(std::initializer_list<std::string_view> names) const;
  void tune_for_tcp(bool has_rdma_device, bool detects_failures);

  std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> config_;
  bool forbids_ = false;  // the list is of what may not be used
  std::vector<std::string> listed_;
};

}  // namespace ucg
