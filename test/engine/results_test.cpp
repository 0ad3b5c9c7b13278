// Every algorithm gives the right result, over each way that bytes can travel.
#include <gtest/gtest.h>

#include <numeric>

#include "everything.hpp"
#include "trial.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

TEST(Results, OneRank) { try_everything(1, {}); }
TEST(Results, TwoRanks) { try_everything(2, {}); }
TEST(Results, WithoutSingleCopy) { try_everything(3, {{"SINGLE_COPY", "n"}}); }
TEST(Results, ThroughUcpAlone) { try_everything(3, {{"SHM", "n"}}); }
TEST(Results, UnevenNodes) { try_everything(5, {{"LAYOUT", "0.0,1.0,0.1,1.*,0.0"}}); }
TEST(Results, NodesAndSockets) { try_everything(8, {{"LAYOUT", "2x2x2"}}); }
TEST(Results, CheckAcceptsEveryLegalCall) { try_everything(4, {{"CHECK", "y"}}); }
TEST(Results, WithFailureDetection) {
  try_everything(3, {{"TIMEOUT", "5m"}, {"LAYOUT", "0.0,1.0,0.0"}});
}

TEST(Results, MembersMayCountTheSameBytesInDifferentTypes) {
  const World world(3);
  world.run([&world](std::uint32_t rank) {
    for (unsigned index = 0; const char* name = ucg_algorithm_name(UCG_BCAST, index, nullptr);
         ++index) {
      ucg_group_set_algorithm(world.group(rank), UCG_BCAST, name);
      std::vector<std::int64_t> expected(100'003);
      std::iota(expected.begin(), expected.end(), index);
      std::vector<std::int64_t> data =
          rank == 0 ? expected : std::vector<std::int64_t>(expected.size());
      ucg_collective_params_t params = bcast(data, 0);
      if (rank == 1) {
        params.type = UCG_TYPE_UINT8;
        params.count = data.size() * sizeof data[0];
      }
      EXPECT_EQ(ucg_collective_run(world.group(rank), &params), UCS_OK) << name;
      EXPECT_TRUE(data == expected) << name;
    }
  });
}

TEST(Results, FromASenderWhoseSlotsAreAllHeldByOthers) {
  constexpr std::uint32_t ranks = 10;
  constexpr std::size_t share = 256 << 10U;  // of the slots, for each of eight ranks
  const World world(
      ranks,
      {{"SINGLE_COPY", "n"}, {"REDUCE_ALGORITHM", "linear"}, {"GATHER_ALGORITHM", "linear"}});
  const auto send_to_rank_1 = [&world](std::uint32_t rank) {
    for (const ucg_collective_t collective : {UCG_REDUCE, UCG_GATHER}) {
      const Trial trial({.collective = collective, .size = ranks, .root = 1, .count = 500}, rank);
      EXPECT_EQ(ucg_collective_run(world.group(rank), &trial.params()), UCS_OK);
      EXPECT_TRUE(trial.right()) << ucg_collective_name(collective);
    }
  };
  std::vector<std::size_t> counts(ranks, share);
  counts[0] = counts[1] = 0;
  const std::vector<std::ptrdiff_t> places(ranks);
  std::vector buffers(ranks, std::vector<char>(share));
  const auto scatter = [&](std::uint32_t rank) {
    return start(world.group(rank), {.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA |
                                                   UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS,
                                     .collective = UCG_SCATTERV,
                                     .send_buffer = buffers[0].data(),
                                     .recv_buffer = rank == 0 ? nullptr : buffers[rank].data(),
                                     .count = counts[rank],
                                     .type = UCG_TYPE_UINT8,
                                     .send_blocks = {counts.data(), places.data()}});
  };
  world.run([&](std::uint32_t rank) { EXPECT_EQ(ucg_request_wait(scatter(rank)), UCS_OK); });
  world.run(send_to_rank_1);

  EXPECT_EQ(ucg_request_test(scatter(0)), UCS_OK);
  world.run(send_to_rank_1);
  for (std::uint32_t rank = 1; rank < ranks; ++rank) scatter(rank);
  world.finish();
}

TEST(Results, OverTcp) {
  setenv("UCG_UCX_TLS", "tcp,self", 1);
  try_everything(3, {});
  unsetenv("UCG_UCX_TLS");
}

}  // namespace
}  // namespace ucg::test
