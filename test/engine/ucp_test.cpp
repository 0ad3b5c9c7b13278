// What the engine asks of UCP and learns from it, by standing in for its functions in this program.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/shm.h>
#include <ucp/api/ucp.h>

#include <cstdlib>
#include <deque>

#include "spy.hpp"
#include "world.hpp"

namespace {

struct Ucp {
  std::map<std::string, std::string> changed;  // settings
  ucp_params_t params{};
  const char* extra_resource = nullptr;
  bool refuses_mappings = false;
  int refusals = 0;
  int starts = 0;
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
  ++ucp.starts;
  return real<decltype(ucp_init_version)>(__func__)(api_major_version, api_minor_version, params,
                                                    config, context_p);
}

void ucp_context_print_info(ucp_context_h context, FILE* stream) {
  real<decltype(ucp_context_print_info)>(__func__)(context, stream);
  if (ucp.extra_resource != nullptr)
    std::fprintf(stream, "#      resource 9  :  md 5  dev 5  flags -- %s\n", ucp.extra_resource);
}

// UCX has its own hook on shmat, so this fails the look that comes before, at a finished arena.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int shmctl(int id, int command, shmid_ds* state) noexcept {
  const int result = real<int(int, int, shmid_ds*)>(__func__)(id, command, state);
  const bool is_arena = result == 0 && command == IPC_STAT && state->shm_segsz > 8 << 20U &&
                        (state->shm_perm.mode & SHM_DEST) != 0;
  return is_arena && ucp.refuses_mappings && ucp.refusals++ == 0 ? -1 : result;
}

#pragma GCC visibility pop

namespace ucg::test {
namespace {

using testing::ElementsAre;
using testing::Key;

class WithUcp : public testing::Test {
 protected:
  WithUcp() {
    ucp = {};
    ucp_endpoints_made = 0;
  }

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

TEST_F(WithUcp, NeighboursNeedNoEndpoint) {
  const World world(3);
  for (const int rank : {0, 1, 2}) start(world.group(rank), barrier);
  world.finish();
  EXPECT_GT(ucp.starts, 0);
  EXPECT_EQ(ucp_endpoints_made, 0);
}

TEST_F(WithUcp, OnlyAListWithNoKindOfSharedMemoryTurnsUcgsOff) {
  for (const auto& [list, uses_endpoints] : std::map<std::string, bool>{{"^posix", false},
                                                                        {"^sysv", false},
                                                                        {"posix,tcp", false},
                                                                        {"^posix,sysv", true},
                                                                        {"^sm", true},
                                                                        {"tcp,self", true}}) {
    ucp_endpoints_made = 0;
    setenv("UCG_UCX_TLS", list.c_str(), 1);
    const World world(2);
    for (const int rank : {0, 1}) start(world.group(rank), barrier);
    world.finish();
    unsetenv("UCG_UCX_TLS");
    EXPECT_EQ(ucp_endpoints_made > 0, uses_endpoints) << list;
  }
}

// Its processes say that their job is on one node, and allow more allgathers.
class OnOneNode : public WithUcp {
 protected:
  using Contexts = std::vector<ucg_context_h>;

  ~OnOneNode() override { std::ranges::for_each(contexts_, ucg_context_destroy); }

  Contexts launch(std::uint32_t size) {
    for (std::uint32_t rank = 0; rank < size; ++rank) {
      const ucg_context_params_t params{
          .field_mask = UCG_CONTEXT_PARAM_FIELD_LAUNCHER | UCG_CONTEXT_PARAM_FIELD_RANKS_ON_NODE,
          .launcher_rank = rank,
          .launcher_size = size,
          .ranks_on_node = size};
      EXPECT_EQ(ucg_context_create(&params, &contexts_.emplace_back()), UCS_OK);
    }
    return {contexts_.end() - size, contexts_.end()};
  }

  World::Groups join(const Contexts& members,
                     std::uint64_t flags = UCG_GROUP_FLAG_MORE_ALLGATHERS) {
    Board& board = boards_.emplace_back(members.size());
    World::Groups groups(members.size());
    for (std::uint32_t rank = 0; rank < members.size(); ++rank) {
      ucg_group_params_t params = board.params(rank);
      params.field_mask |= UCG_GROUP_PARAM_FIELD_FLAGS;
      params.flags = flags;
      EXPECT_EQ(ucg_group_create(members[rank], &params, &groups[rank]), UCS_OK);
    }
    finish();
    return groups;
  }

  void finish() const {
    for (unsigned unfinished = 1; std::exchange(unfinished, 0) > 0;)
      for (ucg_context_h context : contexts_) unfinished += ucg_context_progress(context);
  }

  void expect_right_sums(const World::Groups& groups) const {
    using Data = std::vector<std::int64_t>;
    std::vector data(groups.size(), Data(100'000, 1));
    for (std::size_t rank = 0; rank < groups.size(); ++rank) {
      ucg_group_set_algorithm(groups[rank], UCG_ALLREDUCE, "direct");  // every pair talks
      start(groups[rank], sum_in_place(data[rank]));
    }
    finish();
    EXPECT_EQ(data, std::vector(groups.size(), Data(100'000, std::ssize(groups))));
  }

  std::size_t allgathers() { return boards_.back().exchanges().size(); }

 private:
  std::deque<Board> boards_;
  Contexts contexts_;
};

TEST_F(OnOneNode, NoUcpStartsEvenIfTwoJobsMeet) {
  Contexts all = launch(3);
  expect_right_sums(join(all));
  EXPECT_EQ(allgathers(), 3);
  const Contexts others = launch(2);
  join(others);
  all.insert(all.end(), others.begin(), others.end());
  expect_right_sums(join(all));
  EXPECT_EQ(ucp.starts, 0);
}

TEST_F(OnOneNode, UcpStartsAfterAllIfOneMappingFails) {
  ucp.refuses_mappings = true;
  const Contexts all = launch(3);
  expect_right_sums(join(all));
  EXPECT_EQ(allgathers(), 5);
  EXPECT_EQ(ucp_endpoints_made, 2);  // that pair's
  expect_right_sums(join(all));
  EXPECT_EQ(allgathers(), 1);
}

TEST_F(OnOneNode, UcpStartsLaterForANewcomerWithNoSharedMemory) {
  Contexts all = launch(2);
  const World::Groups first = join(all);
  EXPECT_EQ(ucp.starts, 0);
  ucp.refuses_mappings = true;
  all.push_back(launch(1).front());
  expect_right_sums(join(all));
  EXPECT_EQ(ucp_endpoints_made, 2);
  expect_right_sums(first);
}

TEST_F(OnOneNode, ACallerThatAllowsTwoAllgathersGetsNoMore) {
  ucp.refuses_mappings = true;
  expect_right_sums(join(launch(2), 0));
  EXPECT_EQ(allgathers(), 2);
}

TEST_F(OnOneNode, WordOfAFailureNeedsNoUcp) {
  const World::Groups groups = join(launch(2));
  testing::internal::CaptureStderr();
  ucg_request_h waiting = start(groups[0], barrier);
  ucg_group_abort(groups[1]);
  finish();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("rank 1 has aborted"));
  EXPECT_EQ(ucg_request_test(waiting), UCS_ERR_CANCELED);
  EXPECT_EQ(ucp.starts, 0);
}

// It runs with site/ucx.conf.
using WithSiteFile = WithUcp;

TEST_F(WithSiteFile, ItsSettingsStayInForce) {
  start_ucp();
  EXPECT_THAT(ucp.changed, ElementsAre(Key("TLS")));
}

}  // namespace
}  // namespace ucg::test
