// Sums of bfloat16 that round once in a node, and the average.
#include <gtest/gtest.h>

#include <bit>
#include <memory>

#include "world.hpp"

namespace ucg::test {
namespace {

using Halves = std::vector<std::uint16_t>;

std::uint16_t bits_of(float exact) { return std::bit_cast<std::uint32_t>(exact) >> 16U; }

// In each element one rank of every node has 256, and the other two have 1. So a node's sum is 258,
// which bfloat16 holds, but 256 + 1 would round to 256.
Halves terms_of(std::uint32_t rank, std::size_t count, std::size_t step) {
  Halves terms(count * step, bits_of(-1));
  for (std::size_t i = 0; i < count; ++i) terms[i * step] = bits_of(i % 3 == rank % 3 ? 256 : 1);
  return terms;
}

void expect_exact(const World& world, std::uint32_t rank, ucg_collective_t collective, ucg_op_t op,
                  std::size_t count, ucg_datatype_h every_other) {
  const std::size_t step = every_other != nullptr ? 2 : 1;
  const std::size_t blocks = collective == UCG_REDUCE_SCATTER_BLOCK ? world.size() : 1;
  const Halves terms = terms_of(rank, count * blocks, step);
  Halves result(count * step, bits_of(-1));
  const ucg_collective_params_t params{.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA |
                                                     UCG_COLLECTIVE_PARAM_FIELD_OP |
                                                     UCG_COLLECTIVE_PARAM_FIELD_DATATYPES,
                                       .collective = collective,
                                       .send_buffer = terms.data(),
                                       .recv_buffer = result.data(),
                                       .count = count,
                                       .type = UCG_TYPE_BFLOAT16,
                                       .op = op,
                                       .send_datatype = every_other,
                                       .recv_datatype = every_other};
  Halves expected = result;
  for (std::size_t i = 0; i < count && (collective != UCG_REDUCE || rank == 0); ++i)
    expected[i * step] =
        bits_of(op == UCG_OP_AVG ? 86.0F : 86.0F * static_cast<float>(world.size()));
  EXPECT_EQ(ucg_collective_run(world.group(rank), &params), UCS_OK);
  EXPECT_TRUE(result == expected) << ucg_collective_name(collective) << " of " << count << " by "
                                  << ucg_group_last_algorithm(world.group(rank));
}

void expect_all_exact(std::uint32_t ranks, const Variables& variables) {
  const ucg_run_t run{.count = 1, .bytes = 2};
  ucg_datatype_h handle = nullptr;
  ASSERT_EQ(ucg_datatype_create(&run, 1, 4, &handle), UCS_OK);
  const std::unique_ptr<ucg_datatype, void (*)(ucg_datatype_h)> every_other(handle,
                                                                            ucg_datatype_destroy);
  const World world(ranks, variables);
  world.run([&](std::uint32_t rank) {
    for (const ucg_collective_t collective : {UCG_ALLREDUCE, UCG_REDUCE, UCG_REDUCE_SCATTER_BLOCK})
      for (const std::size_t count : {1, 50, 150'001})
        for (const ucg_op_t op : {UCG_OP_SUM, UCG_OP_AVG})
          for (ucg_datatype_h datatype : {ucg_datatype_h{}, handle})
            expect_exact(world, rank, collective, op, count, datatype);
  });
}

TEST(Rounding, OnceOnOneNode) { expect_all_exact(3, {}); }
TEST(Rounding, OnceThroughATransport) { expect_all_exact(3, {{"SHM", "n"}}); }
TEST(Rounding, OnceInEachOfTwoNodes) { expect_all_exact(6, {{"LAYOUT", "2x1x3"}}); }

TEST(Average, DividesInEveryFormAndInPlace) {
  const World world(3);
  world.run([&](std::uint32_t rank) {
    for (int turn = 0; turn < 6; ++turn) {
      std::vector<double> data(3, rank * rank);
      const ucg_collective_params_t params{
          .field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA | UCG_COLLECTIVE_PARAM_FIELD_OP |
                        UCG_COLLECTIVE_PARAM_FIELD_FLAGS,
          .collective = turn < 4 ? UCG_ALLREDUCE : UCG_REDUCE_SCATTER_BLOCK,
          .flags = UCG_COLLECTIVE_FLAG_IN_PLACE,
          .recv_buffer = data.data(),
          .count = 1,
          .type = UCG_TYPE_DOUBLE,
          .op = UCG_OP_AVG};
      EXPECT_EQ(turn % 2 == 0 ? ucg_collective_run(world.group(rank), &params)
                              : ucg_request_wait(start(world.group(rank), params)),
                UCS_OK);
      EXPECT_EQ(data, std::vector<double>({5.0 / 3, 1.0 * rank * rank, 1.0 * rank * rank}));
    }
  });
}

}  // namespace
}  // namespace ucg::test
