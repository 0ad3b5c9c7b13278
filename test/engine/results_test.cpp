// Every algorithm gives the right result, over each way that bytes can travel.
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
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

using Algorithms = std::map<ucg_collective_t, std::string>;

// Each call has a few segments, so that some executors get more than others, or hundreds.
void try_short_segments(const char* layout, std::uint32_t ranks, const Algorithms& algorithms) {
  std::string rules;
  for (const auto& [collective, name] : algorithms)
    rules += std::string(R"({"segment": 1000, "collective": ")") + ucg_collective_name(collective) +
             R"(", "algorithm": ")" + name + R"("},)";
  const std::string path = testing::TempDir() + "segments" + std::to_string(getpid());
  std::ofstream(path) << R"({"version": 1, "rules": [)" << rules << "]}";
  const World world(ranks, {{"LAYOUT", layout}, {"RULES", path}});
  std::filesystem::remove(path);
  world.run([&](std::uint32_t rank) {
    for (const auto& [collective, name] : algorithms)
      for (const std::size_t count : {126, 300, 1100, 2600, 30'001})
        for (const bool in_place : {false, true}) {
          const Trial trial({collective, ranks, 1, count, in_place}, rank);
          EXPECT_EQ(ucg_collective_run(world.group(rank), &trial.params()), UCS_OK);
          EXPECT_TRUE(trial.right()) << ucg_collective_name(collective) << ' ' << count;
          EXPECT_EQ(ucg_group_last_algorithm(world.group(rank)), name);
        }
  });
}

TEST(Results, WithSeveralSegmentsInFlight) {
  const Algorithms algorithms{{UCG_BCAST, "node_circulant"},
                              {UCG_ALLREDUCE, "rabenseifner"},
                              {UCG_REDUCE, "circulant"},
                              {UCG_ALLGATHERV, "ring"},
                              {UCG_ALLTOALL, "pairwise"},
                              {UCG_REDUCE_SCATTER, "ring"},
                              {UCG_REDUCE_SCATTER_BLOCK, "linear"},
                              {UCG_EXSCAN, "chain"}};
  try_short_segments("3x1x1", 3, algorithms);
  try_short_segments("2x1x2", 4, algorithms);
}

TEST(Results, OverTcp) {
  setenv("UCG_UCX_TLS", "tcp,self", 1);
  try_everything(3, {});
  unsetenv("UCG_UCX_TLS");
}

}  // namespace
}  // namespace ucg::test
