#include <gtest/gtest.h>

#include "algorithms/builder.hpp"
#include "layouts.hpp"

namespace ucg {
namespace {

const Layout four_ranks = test::regular(1, 1, 4);

Builder allreduce_builder(std::uint32_t blocks) {
  Builder builder(Collective::allreduce, {four_ranks, 0});
  builder.cut_into(blocks);
  return builder;
}

std::vector<std::uint32_t> round_sizes(const Schedule& schedule) {
  std::vector<std::uint32_t> sizes;
  sizes.reserve(schedule.rounds.size());
  for (const Round& round : schedule.rounds) sizes.push_back(round.end - round.first);
  return sizes;
}

TEST(Builder, BeginsARoundAtALateSendARepeatedPeerOrOnRequest) {
  Builder builder = allreduce_builder(4);
  builder.send(1, builder.input());
  builder.send(2, builder.input());
  builder.receive(1, builder.output().block(0));
  builder.send(3, builder.input());
  builder.send(3, builder.input());
  builder.receive(2, builder.output().block(1));
  builder.receive(2, builder.output().block(2));
  builder.end_round();
  builder.end_round();
  builder.receive(3, builder.output().block(3));
  EXPECT_EQ(round_sizes(std::move(builder).finish()), (std::vector<std::uint32_t>{3, 1, 2, 1, 1}));
}

TEST(Builder, FlagsExactlyTheTargetsThatOverlap) {
  Builder builder = allreduce_builder(8);
  const Range output = builder.output();
  builder.send(1, output.slice(0, 2));
  builder.send(2, output.slice(3, 1));
  builder.receive(1, output.block(2));
  builder.receive(2, output.slice(3, 2));
  builder.copy(output.block(5), output.block(7));
  builder.receive(3, output.slice(6, 2));
  std::vector<std::pair<bool, bool>> flags;
  for (const Step& step : std::move(builder).finish().steps)
    if (step.action != Action::send) flags.emplace_back(step.overwrites_send, step.overwrites_step);
  EXPECT_EQ(flags, (decltype(flags){{false, false}, {true, false}, {false, false}, {false, true}}));
}

TEST(Builder, DropsSelfCopiesEmptyRangesAndUnusedScratch) {
  Builder builder(Collective::allgather, {four_ranks, 2, 0, true});
  builder.copy(builder.output().block(2), builder.input());
  builder.send(1, builder.scratch(4).slice(0, 0));
  const Schedule schedule = std::move(builder).finish();
  EXPECT_TRUE(schedule.steps.empty());
  EXPECT_TRUE(schedule.rounds.empty());
  EXPECT_EQ(schedule.scratch_blocks, 0U);
}

TEST(Builder, AlignsScratchWithTheBlocksThatItStandsFor) {
  Builder builder = allreduce_builder(4);
  EXPECT_EQ(builder.scratch(2, 1), (Range{Buffer::scratch, 1, 2}));
  EXPECT_EQ(builder.scratch(4, 2), (Range{Buffer::scratch, 6, 4}));
}

// Each of these would cost the executor a pass over the data.
TEST(Schedules, OfTheMainAllreducesNeitherCopyNorOverwriteTheirSends) {
  const Layout layout = test::regular(2, 2, 3);
  for (const char* name : {"recursive_doubling", "ring", "linear", "direct", "rabenseifner",
                           "node_aware", "multileader_rabenseifner"}) {
    for (Rank rank = 0; rank < layout.size(); ++rank) {
      const ScheduleSpec spec{layout, rank, 0, false, {.leaders = 4}};
      for (const Step& step :
           build_schedule(*find_algorithm(Collective::allreduce, name), spec).steps)
        ASSERT_FALSE(step.action == Action::copy || step.overwrites_send) << name << ' ' << rank;
    }
  }
}

TEST(Schedules, OfAnAlltoallInPlaceBounceOnlyAFewBlocksAtOnce) {
  const Layout layout = test::regular(1, 1, 50);
  for (const Algorithm& algorithm : algorithms_of(Collective::alltoallv)) {
    if (algorithm.relays) continue;  // It leaves long blocks to `linear`.
    const Schedule schedule = build_schedule(algorithm, {layout, 7, 0, true});
    for (const Round& round : schedule.rounds) EXPECT_LE(round.end - round.first_other, 4U);
  }
}

TEST(Schedules, OfLogarithmicAlgorithmsStaySmallAt100000Ranks) {
  const Layout layout = test::regular(1000, 2, 50);
  for (const char* name :
       {"recursive_doubling", "socket_knomial", "rabenseifner", "circulant", "node_aware"}) {
    const Algorithm& algorithm = *find_algorithm(Collective::allreduce, name);
    for (const Rank rank : {0U, 54321U, 99999U})
      EXPECT_LT(build_schedule(algorithm, {layout, rank}).steps.size(), 100U) << name;
  }
}

}  // namespace
}  // namespace ucg
