#include "strict_provider.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_tagged.h>

#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace ucg::test::strict_provider {

bool makes_demands = false;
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

struct Region {
  fid_mr handle;
  std::span<const std::byte> bytes;
  std::uint64_t access;
  bool bound = false, enabled = false;

  static Region& of(fid* it) { return *reinterpret_cast<Region*>(it); }
};

fi_ops region_ops{.close =
                      [](fid* it) {
                        const std::unique_ptr<Region> closed(&Region::of(it));
                        --regions_open;
                        return 0;
                      },
                  .bind =
                      [](fid* it, fid* to, std::uint64_t /*flags*/) {
                        Region::of(it).bound = to->fclass == FI_CLASS_EP;
                        return 0;
                      },
                  .control =
                      [](fid* it, int command, void* /*arg*/) {
                        Region::of(it).enabled = Region::of(it).bound && command == FI_ENABLE;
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

ssize_t send_with_data(fid_ep* endpoint, const void* start, std::size_t length, void* descriptor,
                       std::uint64_t data, fi_addr_t peer, std::uint64_t tag, void* context) {
  check(start, length, descriptor, tag, context, FI_SEND);
  const ssize_t result =
      real_tagged.senddata(endpoint, start, length, nullptr, data, peer, tag, context);
  if (result == 0) bytes_sent += length;
  return result;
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
  tagged_ops.senddata = send_with_data;
  tagged_ops.recv = receive;
  (*endpoint)->tagged = &tagged_ops;
  return 0;
}

int open_domain(fid_fabric* fabric, fi_info* /*info*/, fid_domain** domain, void* context) {
  if (const int result = real_fabric.domain(fabric, real_info, domain, context)) return result;
  domain_ops = real_domain = *(*domain)->ops;
  domain_ops.endpoint = make_endpoint;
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
