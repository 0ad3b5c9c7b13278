// Datatypes and neighbours through the C API. The MPI suite draws many more of both.
#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <numeric>

#include "world.hpp"

namespace ucg::test {
namespace {

using Data = std::vector<std::int64_t>;
using DatatypeHandle = std::unique_ptr<ucg_datatype, void (*)(ucg_datatype_h)>;

// Every nth element. It outlives the datatype that it is made of.
DatatypeHandle every(std::ptrdiff_t nth) {
  constexpr std::ptrdiff_t size = sizeof(std::int64_t);
  const std::array<ucg_run_t, 2> halves{
      {{.count = 1, .bytes = 3}, {.offset = 3, .count = 1, .bytes = 5}}};
  ucg_datatype_h element = nullptr;
  ucg_datatype_h made = nullptr;
  EXPECT_EQ(ucg_datatype_create(halves.data(), halves.size(), size, &element), UCS_OK);
  const ucg_run_t two{.count = 2, .stride = nth * size, .inner = element};
  EXPECT_EQ(ucg_datatype_create(&two, 1, 2 * nth * size, &made), UCS_OK);
  ucg_datatype_destroy(element);
  return {made, ucg_datatype_destroy};
}

class Gaps : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(SharedMemory, Gaps, testing::Values("y", "n"));

TEST_P(Gaps, EveryAllreduceSumsAcrossThemAndLeavesThemAlone) {
  const World world(3, {{"SHM", GetParam()}, {"FALLBACK", "quiet"}});
  world.run([&world](std::uint32_t rank) {
    const std::size_t nth = rank + 1;
    const DatatypeHandle type = every(static_cast<std::ptrdiff_t>(nth));
    for (unsigned index = 0; const char* name = ucg_algorithm_name(UCG_ALLREDUCE, index, nullptr);
         ++index) {
      ucg_group_set_algorithm(world.group(rank), UCG_ALLREDUCE, name);
      for (const std::size_t count : {1, 5, 5, 701, 40'001}) {
        Data data(count * nth);
        std::iota(data.begin(), data.end(), 0);
        Data expected = data;
        for (std::size_t i = 0; i < count; ++i)
          expected[i * nth] = static_cast<std::int64_t>(6 * i);
        ucg_collective_params_t params = sum_in_place(data);
        params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_DATATYPES;
        params.count = count;
        params.recv_datatype = rank == 0 ? nullptr : type.get();
        EXPECT_EQ(ucg_collective_run(world.group(rank), &params), UCS_OK) << name;
        EXPECT_TRUE(data == expected) << name << ", " << count;
      }
    }
  });
}

TEST(Datatypes, OneWithNoBytesOrTooManyIsRefused) {
  for (const std::size_t count : {std::size_t{0}, SIZE_MAX / 2}) {
    const ucg_run_t run{.count = count, .stride = 16, .bytes = 8};
    ucg_datatype_h made = nullptr;
    testing::internal::CaptureStderr();
    EXPECT_EQ(ucg_datatype_create(&run, 1, 0, &made), UCS_ERR_INVALID_PARAM);
    EXPECT_EQ(
        occurrences(testing::internal::GetCapturedStderr(), count == 0 ? "no bytes" : "too large"),
        1U);
  }
}

ucg_collective_params_t neighbor_allgather(const Data& mine, Data& all,
                                           const ucg_blocks_t& blocks) {
  return {.field_mask = UCG_COLLECTIVE_PARAM_FIELD_FLAGS | UCG_COLLECTIVE_PARAM_FIELD_DATA |
                        UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS,
          .collective = UCG_ALLGATHERV,
          .flags = UCG_COLLECTIVE_FLAG_NEIGHBORS,
          .send_buffer = mine.data(),
          .recv_buffer = all.data(),
          .count = mine.size(),
          .type = UCG_TYPE_INT64,
          .recv_blocks = blocks};
}

TEST(Neighbors, ARepeatedEdgeGetsJustWhatWasSentAndTooMuchFailsOneCall) {
  const World world(2);
  testing::internal::CaptureStderr();
  world.run([&world](std::uint32_t rank) {
    const std::array<ucg_edge_t, 2> edges{{{1 - rank, 0}, {1 - rank, 1}}};
    ASSERT_EQ(ucg_group_set_neighbors(world.group(rank), edges.data(), 2, edges.data(), 2), UCS_OK);
    const std::array<std::size_t, 2> counts{2, 2};
    const std::array<std::ptrdiff_t, 2> places{0, 2};
    for (const std::size_t sent : {1, 3, 1}) {
      const Data mine(rank == 0 ? sent : 1, 7);
      Data all{1, 2, 3, 4};
      const ucg_collective_params_t params =
          neighbor_allgather(mine, all, {counts.data(), places.data()});
      const bool is_too_much = rank == 1 && sent == 3;
      EXPECT_EQ(ucg_collective_run(world.group(rank), &params),
                is_too_much ? UCS_ERR_MESSAGE_TRUNCATED : UCS_OK);
      EXPECT_EQ(all, (is_too_much ? Data{1, 2, 3, 4} : Data{7, 2, 7, 4}));
    }
  });
  EXPECT_EQ(occurrences(testing::internal::GetCapturedStderr(),
                        "sends 24 bytes, but rank 1 has room for 16"),
            1U);
}

TEST(Neighbors, AWrongGraphIsNamed) {
  const World world(1);
  const auto expect_refusal = [](const char* cause, auto call) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(call(), UCS_ERR_INVALID_PARAM);
    EXPECT_EQ(occurrences(testing::internal::GetCapturedStderr(), cause), 1U) << cause;
  };
  const auto set = [&world](ucg_edge_t edge, std::size_t outgoing) {
    return ucg_group_set_neighbors(world.group(0), &edge, 1, &edge, outgoing);
  };
  Data data(1);
  const ucg_collective_params_t params = neighbor_allgather(data, data, {});
  expect_refusal("no neighbours", [&] { return ucg_collective_run(world.group(0), &params); });
  expect_refusal("not a member", [&] { return set({1, 0}, 1); });
  expect_refusal("only one end", [&] { return set({0, 0}, 0); });
  EXPECT_EQ(set({0, 0}, 1), UCS_OK);
  expect_refusal("already has", [&] { return set({0, 0}, 1); });
  expect_refusal("are missing", [&] { return ucg_collective_run(world.group(0), &params); });
}

}  // namespace
}  // namespace ucg::test
