// libfabric's handles, owned: one endpoint of one provider, and all that it needs.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace ucg::ofi {

struct Close {
  template <typename Object>
  void operator()(Object* object) const {
    fi_close(&object->fid);
  }
};
template <typename Object>
using Handle = std::unique_ptr<Object, Close>;
using Info = std::unique_ptr<fi_info, void (*)(fi_info*)>;

// Throws Error for one of libfabric's error numbers, of either sign.
[[noreturn]] void fail(ssize_t error, const char* doing);

class Port {
 public:
  // Takes the first provider that libfabric offers, which FI_PROVIDER narrows.
  Port();

  const fi_info& info() const { return *info_; }
  bool has_rdma() const;
  bool reaches_other_hosts() const { return reaches_other_hosts_; }
  fid_ep* endpoint() const { return endpoint_.get(); }
  fid_cq* completions() const { return completions_.get(); }

  int descriptor() const { return descriptor_; }
  bool arm();

  std::vector<std::byte> address() const;
  fi_addr_t add_peer(std::span<const std::byte> address);
  // Empty if the provider needs no region.
  Handle<fid_mr> register_memory(std::span<const std::byte> buffer, std::uint64_t access);
  // If so, a region cannot be closed before the endpoint is.
  bool binds_regions() const;
  // Drops all that is under way. Regions can still be closed afterwards.
  void close_endpoint() { endpoint_.reset(); }

 private:
  Info info_;
  bool reaches_other_hosts_;
  Handle<fid_fabric> fabric_;
  Handle<fid_domain> domain_;
  Handle<fid_av> peers_;
  Handle<fid_cq> completions_;
  Handle<fid_ep> endpoint_;
  int descriptor_ = -1;  // of the completions, and the provider's
  std::uint32_t next_key_ = 0;
};

}  // namespace ucg::ofi
