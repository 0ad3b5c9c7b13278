#include "transport/ofi/port.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "util/error.hpp"

namespace ucg::ofi {
namespace {

ucs_status_t status_of(int error) {
  switch (error) {
    case FI_ENOMEM: return UCS_ERR_NO_MEMORY;
    case FI_ETRUNC: return UCS_ERR_MESSAGE_TRUNCATED;
    case FI_ECANCELED: return UCS_ERR_CANCELED;
    case FI_ECONNABORTED:
    case FI_ECONNREFUSED:
    case FI_ECONNRESET:
    case FI_ENOTCONN:
    case FI_ESHUTDOWN:
    case FI_EHOSTUNREACH:
    case FI_ETIMEDOUT:
    case EPIPE:
    case ESRCH: return UCS_ERR_CONNECTION_RESET;
    default: return UCS_ERR_IO_ERROR;
  }
}

void require(int result, const char* doing) {
  if (result != 0) fail(result, doing);
}

template <typename Object, typename Open>
Handle<Object> opened(const char* doing, Open open) {
  Object* object = nullptr;
  require(open(&object), doing);
  return Handle<Object>(object);
}

// The providers that will do, best first; null if there is none.
Info offers(std::uint64_t abilities, int registration = FI_MR_LOCAL) {
  const Info wanted(fi_allocinfo(), fi_freeinfo);
  if (!wanted) throw std::bad_alloc();
  wanted->caps = FI_TAGGED | abilities;
  wanted->ep_attr->type = FI_EP_RDM;
  wanted->domain_attr->threading = FI_THREAD_DOMAIN;
  wanted->domain_attr->resource_mgmt = FI_RM_ENABLED;
  // What a provider may demand of us.
  wanted->mode = FI_CONTEXT | FI_CONTEXT2;
  wanted->domain_attr->mr_mode =
      FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR | registration;
  fi_info* found = nullptr;
  const int result = fi_getinfo(FI_VERSION(1, 15), nullptr, nullptr, 0, wanted.get(), &found);
  if (result != -FI_ENODATA) require(result, "list its providers");
  return {found, fi_freeinfo};
}

// An offer need not say so unless asked. But asking at once gets a useless offer from tcp 2.6, on a
// host that has only loopback.
bool is_offered_for_other_hosts(const fi_info& chosen) {
  const Info remote = offers(FI_REMOTE_COMM);
  for (const fi_info* offer = remote.get(); offer != nullptr; offer = offer->next)
    if (std::string_view(offer->fabric_attr->prov_name) == chosen.fabric_attr->prov_name)
      return true;
  return false;
}

// Some providers, efa among them, turn their cache of registrations off if the caller is willing to
// register memory. So the best one is asked again, without that.
Info best_offer() {
  if (Info found = offers(0)) {
    Info cached = offers(0, 0);
    const bool is_same =
        cached && std::string_view(cached->fabric_attr->prov_name) == found->fabric_attr->prov_name;
    return std::move(is_same ? cached : found);
  }
  const char* chosen = std::getenv("FI_PROVIDER");
  throw Error(UCS_ERR_NO_DEVICE,
              "libfabric has no provider of reliable tagged messages" +
                  (chosen != nullptr ? std::string(" in FI_PROVIDER=") + chosen : ""));
}

}  // namespace

void fail(ssize_t error, const char* doing) {
  const auto number = static_cast<int>(std::abs(error));
  throw Error(status_of(number),
              std::string("libfabric cannot ") + doing + ": " + fi_strerror(number));
}

Port::Port() : info_(best_offer()), reaches_other_hosts_(is_offered_for_other_hosts(*info_)) {
  fi_av_attr addresses{.type = info_->domain_attr->av_type};
  fi_cq_attr queue{.size = info_->tx_attr->size + info_->rx_attr->size,
                   .format = FI_CQ_FORMAT_TAGGED,
                   .wait_obj = FI_WAIT_FD};
  fabric_ = opened<fid_fabric>("open its fabric", [&](fid_fabric** it) {
    return fi_fabric(info_->fabric_attr, it, nullptr);
  });
  domain_ = opened<fid_domain>("open its device", [&](fid_domain** it) {
    return fi_domain(fabric_.get(), info_.get(), it, nullptr);
  });
  peers_ = opened<fid_av>("make an address vector", [&](fid_av** it) {
    return fi_av_open(domain_.get(), &addresses, it, nullptr);
  });
  completions_ = opened<fid_cq>("make a completion queue", [&](fid_cq** it) {
    if (fi_cq_open(domain_.get(), &queue, it, nullptr) == 0) return 0;
    queue.wait_obj = FI_WAIT_NONE;  // some can only be polled
    return fi_cq_open(domain_.get(), &queue, it, nullptr);
  });
  if (queue.wait_obj == FI_WAIT_FD) fi_control(&completions_->fid, FI_GETWAIT, &descriptor_);
  endpoint_ = opened<fid_ep>("make an endpoint", [&](fid_ep** it) {
    return fi_endpoint(domain_.get(), info_.get(), it, nullptr);
  });
  require(fi_ep_bind(endpoint(), &peers_->fid, 0), "bind an address vector");
  require(fi_ep_bind(endpoint(), &completions_->fid, FI_TRANSMIT | FI_RECV), "bind a queue");
  require(fi_enable(endpoint()), "enable an endpoint");
}

bool Port::arm() {
  fid* queue = &completions_->fid;
  return descriptor_ < 0 || fi_trywait(fabric_.get(), &queue, 1) != -FI_EAGAIN;
}

// A layered provider's name begins with its core's, as in "tcp;ofi_rxm".
bool Port::has_rdma() const {
  const std::string_view name = info_->fabric_attr->prov_name;
  return std::ranges::none_of(std::array{"tcp", "net", "udp", "sockets", "shm", "sm2"},
                              [name](const char* software) { return name.starts_with(software); });
}

std::vector<std::byte> Port::address() const {
  std::vector<std::byte> name(FI_NAME_MAX);
  std::size_t length = name.size();
  int result = fi_getname(&endpoint_->fid, name.data(), &length);
  name.resize(length);
  if (result == -FI_ETOOSMALL) result = fi_getname(&endpoint_->fid, name.data(), &length);
  require(result, "name an endpoint");
  return name;
}

fi_addr_t Port::add_peer(std::span<const std::byte> address) {
  // Some providers read the longest address that they know, and some need it aligned.
  std::vector<std::byte> padded(address.begin(), address.end());
  padded.resize(address.size() + FI_NAME_MAX);
  fi_addr_t peer = FI_ADDR_NOTAVAIL;
  const int added = fi_av_insert(peers_.get(), padded.data(), 1, &peer, 0, nullptr);
  if (added != 1) fail(added < 0 ? added : FI_EADDRNOTAVAIL, "take a peer's address");
  return peer;
}

bool Port::binds_regions() const {
  constexpr int both = FI_MR_LOCAL | FI_MR_ENDPOINT;
  return (info_->domain_attr->mr_mode & both) == both;
}

Handle<fid_mr> Port::register_memory(std::span<const std::byte> buffer, std::uint64_t access) {
  if ((info_->domain_attr->mr_mode & FI_MR_LOCAL) == 0) return nullptr;
  Handle<fid_mr> region = opened<fid_mr>("register memory", [&](fid_mr** it) {
    return fi_mr_reg(domain_.get(), buffer.data(), buffer.size(), access, 0, ++next_key_, 0, it,
                     nullptr);
  });
  if (!binds_regions()) return region;
  require(fi_mr_bind(region.get(), &endpoint_->fid, 0), "bind memory to an endpoint");
  require(fi_mr_enable(region.get()), "enable memory");
  return region;
}

}  // namespace ucg::ofi
