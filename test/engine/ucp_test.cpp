// What the engine asks of UCP and learns from it, by standing in for its functions in this program.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <ucp/api/ucp.h>

#include <cstdlib>

#include "world.hpp"

namespace {

struct Ucp {
  std::map<std::string, std::string> changed;  // settings
  ucp_params_t params{};
  const char* extra_resource = nullptr;
  bool refuses_mappings = false;
  int refusals = 0;
} ucp;

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#pragma GCC visibility push(default)

ucs_status_t ucp_config_modify(ucp_config_t* config, const char* name, const char* value) {
  const std::string_view full = name;
  ucp.changed[name + (full.starts_with("TCP_") ? 4 : 0)] = value;
  return real<decltype(ucp_config_modify)>(__func__)(config, name, value);
}

ucs_status_t ucp_init_version(unsigned api_major_version, unsigned api_minor_version,
                              const ucp_params_t* params, const ucp_config_t* config,
                              ucp_context_h* context_p) {
  ucp.params = *params;
  return real<decltype(ucp_init_version)>(__func__)(api_major_version, api_minor_version, params,
                                                    config, context_p);
}

void ucp_context_print_info(ucp_context_h context, FILE* stream) {
  real<decltype(ucp_context_print_info)>(__func__)(context, stream);
  if (ucp.extra_resource != nullptr)
    std::fprintf(stream, "#      resource 9  :  md 5  dev 5  flags -- %s\n", ucp.extra_resource);
}

ucs_status_t ucp_ep_rkey_unpack(ucp_ep_h ep, const void* rkey_buffer, ucp_rkey_h* rkey_p) {
  if (ucp.refuses_mappings && ucp.refusals++ == 0) return UCS_ERR_SHMEM_SEGMENT;
  return real<decltype(ucp_ep_rkey_unpack)>(__func__)(ep, rkey_buffer, rkey_p);
}

#pragma GCC visibility pop

namespace ucg::test {
namespace {

using testing::ElementsAre;
using testing::Key;

class WithUcp : public testing::Test {
 protected:
  WithUcp() { ucp = {}; }

  static void start_ucp(const ucg_context_params_t& params = {}) {
    ucg_context_h context = nullptr;
    ASSERT_EQ(ucg_context_create(&params, &context), UCS_OK);
    ucg_context_has_device_memory(context);
    ucg_context_destroy(context);
  }
};

TEST_F(WithUcp, TheJobsSizeIsPassedOn) {
  start_ucp({.field_mask = UCG_CONTEXT_PARAM_FIELD_LAUNCHER | UCG_CONTEXT_PARAM_FIELD_RANKS_ON_NODE,
             .launcher_size = 4096,
             .ranks_on_node = 128});
  EXPECT_NE(ucp.params.field_mask & UCP_PARAM_FIELD_ESTIMATED_NUM_EPS, 0);
  EXPECT_NE(ucp.params.field_mask & UCP_PARAM_FIELD_ESTIMATED_NUM_PPN, 0);
  EXPECT_EQ(ucp.params.estimated_num_eps, 4096);
  EXPECT_EQ(ucp.params.estimated_num_ppn, 128);
}

TEST_F(WithUcp, TcpIsTunedWhereItIsTheNetwork) {
  start_ucp();
  EXPECT_THAT(ucp.changed,
              ElementsAre(Key("RX_SEG_SIZE"), Key("TLS"), Key("TX_SEG_SIZE"), Key("ZCOPY_THRESH")));
}

TEST_F(WithUcp, NothingIsTunedOnRdmaOrWithoutTcp) {
  ucp.extra_resource = "rc_mlx5/mlx5_0:1";
  start_ucp();
  ucp.extra_resource = nullptr;
  setenv("UCG_UCX_TLS", "^tcp", 1);
  start_ucp();
  unsetenv("UCG_UCX_TLS");
  EXPECT_THAT(ucp.changed, ElementsAre(Key("TLS")));
}

TEST_F(WithUcp, AMappingThatFailsLeavesTheTransport) {
  ucp.refuses_mappings = true;
  const World world(2);
  std::vector data(2, std::vector<std::int64_t>(100'000, 1));
  for (const int rank : {0, 1}) start(world.group(rank), sum_in_place(data[rank]));
  world.finish();
  EXPECT_GT(ucp.refusals, 0);
  EXPECT_EQ(data, std::vector(2, std::vector<std::int64_t>(100'000, 2)));
}

// It runs with site/ucx.conf.
using WithSiteFile = WithUcp;

TEST_F(WithSiteFile, ItsSettingsStayInForce) {
  start_ucp();
  EXPECT_THAT(ucp.changed, ElementsAre(Key("TLS")));
}

}  // namespace
}  // namespace ucg::test
