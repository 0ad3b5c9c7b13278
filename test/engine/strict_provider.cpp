#include "strict_provider.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include <cstring>
#include <memory>
#include <set>
#include <span>
#include <string_view>

namespace ucg::test::strict_provider {

bool makes_demands = false, was_offered_local_regions = false;
std::atomic<std::uint64_t> bytes_sent;
std::atomic<std::int64_t> regions_made, regions_open;

namespace {

constexpr std::size_t longest_message = 100'000;
constexpr int memory_demands = FI_MR_LOCAL | FI_MR_ENDPOINT | FI_MR_ALLOCATED;

// The provider's own, and our copies with some entries replaced.
fi_info* real_info;
fi_ops_fabric real_fabric, fabric_ops;
fi_ops_domain real_domain, domain_ops;
fi_ops_tagged real_tagged, tagged_ops;
fi_ops_cq real_queue, queue_ops;
fi_ops real_endpoint, endpoint_ops;

std::set<const fid*> open_endpoints;

struct Region {
  fid_mr handle;
  std::span<const std::byte> bytes;
  std::uint64_t access;
  const fid* endpoint = nullptr;  // to which it is bound
  bool enabled = false;

  static Region& of(fid* it) { return *reinterpret_cast<Region*>(it); }
};

fi_ops region_ops{.close =
                      [](fid* it) {
                        if (open_endpoints.contains(Region::of(it).endpoint)) return -FI_EBUSY;
                        const std::unique_ptr<Region> closed(&Region::of(it));
                        --regions_open;
                        return 0;
                      },
                  .bind =
                      [](fid* it, fid* to, std::uint64_t /*flags*/) {
                        Region::of(it).endpoint = to;
                        return 0;
                      },
                  .control =
                      [](fid* it, int command, void* /*arg*/) {
                        Region::of(it).enabled = open_endpoints.contains(Region::of(it).endpoint) &&
                                                 command == FI_ENABLE;
                        return 0;
                      }};

int register_region(fid* /*domain*/, const void* start, std::size_t length, std::uint64_t access,
                    std::uint64_t /*offset*/, std::uint64_t /*key*/, std::uint64_t /*flags*/,
                    fid_mr** handle, void* /*context*/) {
  auto region = std::make_unique<Region>(
      Region{.bytes = {static_cast<const std::byte*>(start), length}, .access = access});
  region->handle = {.fid = {.fclass = FI_CLASS_MR, .ops = &region_ops}, .mem_desc = region.get()};
  *handle = &region.release()->handle;
  ++regions_made;
  ++regions_open;
  return 0;
}

fi_ops_mr memory_ops{.reg = register_region};

void check(const void* start, std::size_t length, void* descriptor, std::uint64_t tag,
           void* context, std::uint64_t access) {
  if (!makes_demands) return;
  std::memset(context, 0xee, sizeof(fi_context2));
  EXPECT_LE(length, longest_message);
  EXPECT_EQ(tag >> 48U, 0);
  if (length == 0) return;
  const auto* region = static_cast<const Region*>(descriptor);
  ASSERT_NE(region, nullptr);
  EXPECT_TRUE(region->enabled && (region->access & access) != 0);
  EXPECT_TRUE(region->bytes.data() == start && region->bytes.size() >= length);
}

ssize_t send(fid_ep* endpoint, const void* start, std::size_t length, void* descriptor,
             fi_addr_t peer, std::uint64_t tag, void* context) {
  check(start, length, descriptor, tag, context, FI_SEND);
  const ssize_t result = real_tagged.send(endpoint, start, length, nullptr, peer, tag, context);
  if (result == 0) bytes_sent += length;
  return result;
}

// As opx does, it marks every completion as having remote data.
ssize_t read_completions(fid_cq* queue, void* entries, std::size_t room) {
  const ssize_t count = real_queue.read(queue, entries, room);
  for (ssize_t i = 0; makes_demands && i < count; ++i)
    static_cast<fi_cq_tagged_entry*>(entries)[i].flags |= FI_REMOTE_CQ_DATA;
  return count;
}

int open_queue(fid_domain* domain, fi_cq_attr* attr, fid_cq** queue, void* context) {
  if (const int result = real_domain.cq_open(domain, attr, queue, context)) return result;
  queue_ops = real_queue = *(*queue)->ops;
  queue_ops.read = read_completions;
  (*queue)->ops = &queue_ops;
  return 0;
}

int close_endpoint(fid* endpoint) {
  open_endpoints.erase(endpoint);
  return real_endpoint.close(endpoint);
}

ssize_t receive(fid_ep* endpoint, void* start, std::size_t length, void* descriptor, fi_addr_t peer,
                std::uint64_t tag, std::uint64_t ignored, void* context) {
  check(start, length, descriptor, tag, context, FI_RECV);
  return real_tagged.recv(endpoint, start, length, nullptr, peer, tag, ignored, context);
}

int make_endpoint(fid_domain* domain, fi_info* /*info*/, fid_ep** endpoint, void* context) {
  if (const int result = real_domain.endpoint(domain, real_info, endpoint, context)) return result;
  tagged_ops = real_tagged = *(*endpoint)->tagged;
  tagged_ops.send = send;
  tagged_ops.recv = receive;
  (*endpoint)->tagged = &tagged_ops;
  endpoint_ops = real_endpoint = *(*endpoint)->fid.ops;
  endpoint_ops.close = close_endpoint;
  (*endpoint)->fid.ops = &endpoint_ops;
  open_endpoints.insert(&(*endpoint)->fid);
  return 0;
}

int open_domain(fid_fabric* fabric, fi_info* /*info*/, fid_domain** domain, void* context) {
  if (const int result = real_fabric.domain(fabric, real_info, domain, context)) return result;
  domain_ops = real_domain = *(*domain)->ops;
  domain_ops.endpoint = make_endpoint;
  domain_ops.cq_open = open_queue;
  (*domain)->ops = &domain_ops;
  (*domain)->mr = &memory_ops;
  return 0;
}

// One provider may be built on another, and make these calls too.
bool is_in_ucg(const void* code) {
  Dl_info library{};
  return dladdr(code, &library) != 0 &&
         std::string_view(library.dli_fname).find("libucg_ofi") != std::string_view::npos;
}

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#pragma GCC visibility push(default)

extern "C" int fi_getinfo(std::uint32_t version, const char* node, const char* service,
                          std::uint64_t flags, const fi_info* hints, fi_info** info) {
  const int result =
      real<decltype(::fi_getinfo)>(__func__)(version, node, service, flags, hints, info);
  if (result != 0 || !is_in_ucg(__builtin_return_address(0))) return result;
  if ((hints->caps & FI_REMOTE_COMM) != 0) return 0;  // only a question
  if (makes_demands && (hints->domain_attr->mr_mode & FI_MR_LOCAL) == 0) {
    fi_freeinfo(std::exchange(*info, nullptr));
    return -FI_ENODATA;
  }
  was_offered_local_regions = (hints->domain_attr->mr_mode & FI_MR_LOCAL) != 0;
  fi_freeinfo(std::exchange(real_info, fi_dupinfo(*info)));
  if (!makes_demands) return 0;
  EXPECT_NE(hints->mode & FI_CONTEXT2, 0);
  EXPECT_EQ(hints->domain_attr->mr_mode & memory_demands, memory_demands);
  (*info)->mode |= FI_CONTEXT2;
  (*info)->domain_attr->mr_mode |= memory_demands;
  (*info)->ep_attr->max_msg_size = longest_message;
  (*info)->ep_attr->mem_tag_format = 0xaaaa'aaaa'aaaa;
  return 0;
}

extern "C" int fi_fabric(fi_fabric_attr* attr, fid_fabric** fabric, void* context) {
  const int result = real<decltype(::fi_fabric)>(__func__)(attr, fabric, context);
  if (result != 0 || !is_in_ucg(__builtin_return_address(0))) return result;
  fabric_ops = real_fabric = *(*fabric)->ops;
  fabric_ops.domain = open_domain;
  (*fabric)->ops = &fabric_ops;
  return 0;
}

#pragma GCC visibility pop

}  // namespace ucg::test::strict_provider
