// The libfabric transport, on the provider that FI_PROVIDER names.
#include <gtest/gtest.h>

#include <thread>

#include "everything.hpp"
#include "spy.hpp"
#include "strict_provider.hpp"

namespace ucg::test {
namespace {

using Data = std::vector<std::int64_t>;

class Libfabric : public testing::Test {
 protected:
  Libfabric() {
    strict_provider::makes_demands = false;
    strict_provider::bytes_sent = 0;
    ucp_endpoints_made = 0;
  }

  const Variables alone = {{"TRANSPORT", "ofi"}, {"SHM", "n"}};
};

TEST_F(Libfabric, CarriesEveryAlgorithm) {
  try_everything(3, alone);
  EXPECT_GT(strict_provider::bytes_sent, 1 << 20);
  EXPECT_EQ(ucp_endpoints_made, 0);
  EXPECT_FALSE(strict_provider::was_offered_local_regions);
}

TEST_F(Libfabric, MeetsTheDemandsOfAProviderBesideSharedMemory) {
  strict_provider::makes_demands = true;
  try_everything(3, {{"TRANSPORT", "ofi"}, {"LAYOUT", "0.0,1.0,0.0"}});
  // A bound region lasts as long as its endpoint, so they must be few, and used again.
  EXPECT_GT(strict_provider::regions_made, 0);
  EXPECT_LT(strict_provider::regions_made, 1000);
  EXPECT_EQ(strict_provider::regions_open, 0);
  EXPECT_EQ(ucp_endpoints_made, 0);
}

TEST_F(Libfabric, SendsABcastOnceToEachRank) {
  const World world(3, alone);
  std::vector data = {Data(50000, 7), Data(50000), Data(50000)};
  for (const int rank : {0, 1, 2}) {
    ucg_group_set_algorithm(world.group(rank), UCG_BCAST, "binomial");
    start(world.group(rank), barrier);
  }
  world.finish();
  strict_provider::bytes_sent = 0;
  for (const int rank : {0, 1, 2}) start(world.group(rank), bcast(data[rank], 0));
  world.finish();
  EXPECT_EQ(data, std::vector(3, Data(50000, 7)));
  const std::size_t headers = strict_provider::bytes_sent - (2 * sizeof(std::int64_t) * 50000);
  EXPECT_LT(headers, 512);  // an offer and its answer for each
}

// A provider has room for only so many messages that nobody has asked for yet.
TEST_F(Libfabric, TwoRanksThatRunAheadDoNotShutOutAThird) {
  Variables variables = alone;
  variables["GATHER_ALGORITHM"] = "linear";
  const World world(4, variables);
  world.run([&](std::uint32_t rank) {
    Data all(world.size());
    for (std::int64_t call = 0; call < 3000; ++call) {
      const ucg_collective_params_t gather{.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA,
                                           .collective = UCG_GATHER,
                                           .send_buffer = &call,
                                           .recv_buffer = all.data(),
                                           .count = 1,
                                           .type = UCG_TYPE_INT64};
      if (rank == 1 && call == 1) std::this_thread::sleep_for(std::chrono::milliseconds(200));
      ASSERT_EQ(ucg_collective_run(world.group(rank), &gather), UCS_OK);
      ASSERT_TRUE(rank != 0 || all == Data(world.size(), call));
    }
  });
}

}  // namespace
}  // namespace ucg::test
