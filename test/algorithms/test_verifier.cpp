// Breaks right schedules, one way at a time, and expects the verifier to name the fault.
#include <gtest/gtest.h>

#include <algorithm>

#include "algorithms/recipe.hpp"
#include "algorithms/verifier/verifier.hpp"
#include "layouts.hpp"

namespace ucg {
namespace {

using enum Collective;
using enum Fault::Kind;

class Verifier : public testing::Test {
 protected:
  void start(Collective collective, std::string_view name, InPlace in_place = InPlace::none) {
    row = *find_algorithm(collective, name);
    trial.in_place = in_place;
    schedules = build_schedules(row, trial);
    ASSERT_EQ(fault(), std::nullopt);
  }

  Step& step(Rank rank, std::size_t index) { return schedules.at(rank).steps.at(index); }

  std::optional<Fault::Kind> fault() const {
    const std::optional<Fault> found = verify(row, trial, schedules);
    return found ? std::optional(found->kind) : std::nullopt;
  }

  Layout layout = test::regular(1, 1, 4);
  Trial trial{layout};
  Algorithm row{};
  std::vector<Schedule> schedules;
};

TEST_F(Verifier, FindsASendThatIsNeverReceived) {
  start(bcast, "linear");
  schedules[2] = {};
  EXPECT_EQ(fault(), unmatched);
}

TEST_F(Verifier, FindsAReceiveFromTheWrongRank) {
  start(bcast, "binomial");
  step(3, 0).peer = 1;
  EXPECT_EQ(fault(), unmatched);
}

TEST_F(Verifier, FindsAnExchangeThatNeedsBuffering) {
  start(barrier, "recursive_doubling");
  for (Schedule& schedule : schedules) schedule.rounds = {{0, 1, 1}, {1, 1, 2}, {2, 3, 4}};
  EXPECT_EQ(fault(), deadlock);
}

TEST_F(Verifier, FindsMessagesAcceptedInAnImpossibleOrder) {
  start(barrier, "linear");
  // Rank 2 hears from rank 1 only after rank 0 has accepted rank 1's send, which it takes last.
  const auto message = [](Action action, Rank peer) { return Step{action, peer}; };
  schedules[0] = {{message(Action::receive, 2), message(Action::receive, 1)}, {{0, 0, 2}}};
  schedules[1] = {{message(Action::send, 0), message(Action::send, 2)}, {{0, 1, 1}, {1, 2, 2}}};
  schedules[2] = {{message(Action::receive, 1), message(Action::send, 0)}, {{0, 0, 1}, {1, 2, 2}}};
  schedules[3] = {};
  EXPECT_EQ(fault(), deadlock);
}

TEST_F(Verifier, FindsABarrierThatLetsARankOutEarly) {
  start(barrier, "recursive_doubling");
  for (Schedule& schedule : schedules) {
    schedule.steps.resize(2);
    schedule.rounds.resize(1);
  }
  EXPECT_EQ(fault(), early_exit);
}

TEST_F(Verifier, KnowsThatASendTellsNothingOfItsOwnRound) {
  start(barrier, "linear");
  std::ranges::rotate(schedules[0].steps, schedules[0].steps.begin() + 3);
  schedules[0].rounds = {{0, 3, 6}};
  EXPECT_EQ(fault(), early_exit);
}

TEST_F(Verifier, FindsARangePastTheEnd) {
  start(allreduce, "ring");
  step(1, 0).left.first = 4;
  EXPECT_EQ(fault(), out_of_bounds);
}

TEST_F(Verifier, FindsUndeclaredScratch) {
  start(reduce, "binomial");
  schedules[2].scratch_blocks = 0;
  EXPECT_EQ(fault(), out_of_bounds);
}

TEST_F(Verifier, FindsAnOutputThatOnlyTheRootHas) {
  start(reduce, "binomial");
  step(2, 0).target.buffer = step(2, 1).left.buffer = Buffer::output;
  EXPECT_EQ(fault(), out_of_bounds);
}

TEST_F(Verifier, FindsAWriteToTheInput) {
  start(reduce, "binomial");
  step(2, 0).target.buffer = step(2, 1).left.buffer = Buffer::input;
  EXPECT_EQ(fault(), read_only);
}

TEST_F(Verifier, FindsAWriteToTheBcastRootsBuffer) {
  start(bcast, "linear");
  schedules[0] = schedules[1];
  step(0, 0).peer = 1;
  EXPECT_EQ(fault(), read_only);
}

TEST_F(Verifier, FindsAnUnflaggedOverwriteOfASend) {
  start(alltoall, "pairwise", InPlace::all);
  step(0, 1).overwrites_send = false;
  EXPECT_EQ(fault(), unflagged_overwrite);
}

TEST_F(Verifier, FindsAnUnflaggedOverwriteOfAnEarlierStep) {
  start(reduce, "linear");
  step(0, 1).overwrites_step = false;
  EXPECT_EQ(fault(), unflagged_overwrite);
}

TEST_F(Verifier, FindsAReadOfAnUnwrittenBlock) {
  start(allreduce, "ring");
  step(1, 0).left.buffer = Buffer::output;
  EXPECT_EQ(fault(), unwritten);
}

TEST_F(Verifier, FindsMessageEndsThatDifferForSomeCount) {
  start(allreduce, "ring");
  step(1, 0).left.first = 2;
  EXPECT_EQ(fault(), unequal_lengths);
}

TEST_F(Verifier, FindsOperandsThatDifferForSomeCount) {
  start(reduce_scatter, "linear");
  step(0, 3).left.first = 1;
  EXPECT_EQ(fault(), unequal_lengths);
}

TEST_F(Verifier, FindsAPrivateCountThatMeetsAnother) {
  start(alltoallv, "linear");
  std::swap(step(0, 0).left, step(0, 1).left);
  EXPECT_EQ(fault(), unequal_lengths);
}

TEST_F(Verifier, FindsAMisplacedBlock) {
  start(alltoall, "linear");
  std::swap(step(0, 0).left, step(0, 1).left);
  EXPECT_EQ(fault(), wrong_result);
}

TEST_F(Verifier, FindsUnlikeBlocksCombined) {
  start(reduce_scatter_block, "linear");
  std::swap(step(0, 0).left, step(0, 1).left);
  EXPECT_EQ(fault(), wrong_result);
}

TEST_F(Verifier, FindsAMissingContribution) {
  start(reduce, "linear");
  step(0, 2).left.buffer = Buffer::input;
  EXPECT_EQ(fault(), wrong_result);
}

TEST_F(Verifier, FindsOneContributionInPlaceOfAnother) {
  start(reduce, "linear");
  step(0, 1).action = Action::receive;
  step(0, 1).target = {Buffer::scratch, 0, 1};
  const Range output{Buffer::output, 0, 1};
  schedules[0].steps.push_back({Action::reduce, 0, output, output, {Buffer::input, 0, 1}});
  schedules[0].rounds.push_back({3, 3, 4});
  schedules[0].scratch_blocks = 1;
  EXPECT_EQ(fault(), wrong_result);
}

TEST_F(Verifier, FindsAFalseClaimOfRankOrder) {
  trial.parameters.rank_order = true;
  start(allreduce, "circulant");
  row.order = Order::ranks;
  EXPECT_EQ(fault(), wrong_order);
}

TEST_F(Verifier, FindsRanksThatSwapTheirOperands) {
  start(allreduce, "recursive_doubling");
  row.order = Order::any;
  step(3, 3).action = Action::fold_after;
  step(3, 3).left = step(3, 3).right;
  EXPECT_EQ(fault(), ranks_differ);
}

TEST_F(Verifier, FindsAFalseClaimOfTheFixedOrder) {
  for (const auto& [collective, name] : {std::pair{allreduce, "linear"}, {scan, "chain"}}) {
    start(collective, name);
    row.order = Order::fixed;
    EXPECT_EQ(fault(), not_reproducible) << name;
  }
}

TEST_F(Verifier, FindsAFalseClaimOfSegments) {
  for (const auto& [collective, name] : {std::pair{allgather, "bruck"}, {gatherv, "linear"}}) {
    start(collective, name);
    row.segmentable = true;
    EXPECT_EQ(fault(), not_segmentable) << name;
  }
}

TEST_F(Verifier, FindsTwoMessagesToOnePeerInARound) {
  start(bcast, "linear");
  step(0, 0).peer = step(0, 1).peer;
  EXPECT_EQ(fault(), malformed);
}

TEST_F(Verifier, FindsASendAfterAnotherStepOfItsRound) {
  start(bcast, "binomial");
  schedules[2].rounds = {{0, 0, 2}};
  EXPECT_EQ(fault(), malformed);
}

TEST_F(Verifier, FindsRanksThatCutTheVectorDifferently) {
  start(bcast, "chain");
  ++schedules[3].blocks;
  EXPECT_EQ(fault(), malformed);
}

TEST_F(Verifier, FindsARangeOverAllgathervsGaps) {
  start(allgather, "recursive_doubling");
  row.collective = allgatherv;
  EXPECT_EQ(fault(), malformed);
}

TEST_F(Verifier, FindsAnOperandThatPartlyOverlapsItsTarget) {
  start(allgather, "bruck");
  schedules[0].steps.back() = {
      Action::copy, 0, {Buffer::scratch, 0, 2}, {Buffer::scratch, 1, 2}, {}, true, true};
  EXPECT_EQ(fault(), malformed);
}

TEST_F(Verifier, FindsAFalseClaimOfRoundingOnce) {
  trial.parameters.rounds_once = true;
  start(reduce, "linear");
  step(0, 1).is_continued = step(0, 2).continues_fold = false;
  EXPECT_EQ(fault(), rounds_in_node);

  row = *find_algorithm(allreduce, "ring");
  schedules = build_schedules(row, trial);
  EXPECT_EQ(fault(), rounds_in_node);
}

TEST_F(Verifier, FindsAFoldOfSeveralOperandsThatIsBrokenOff) {
  trial.parameters.rounds_once = true;
  start(reduce, "linear");
  step(0, 2).is_continued = true;
  EXPECT_EQ(fault(), malformed);

  start(reduce, "linear");
  step(0, 1).left = step(0, 0).left;
  EXPECT_EQ(fault(), malformed);
}

TEST(Sweep, ReportsTheSmallestTrialThatFails) {
  // It forgets the ranks beyond the fifth.
  const Recipe forgetful{[](Builder& builder) {
    for (Rank rank = 0; rank < std::min(builder.size(), 5U); ++rank) {
      if (builder.is_root() && rank != builder.rank()) builder.send(rank, builder.output());
      if (!builder.is_root() && rank == builder.rank())
        builder.receive(builder.everyone().root, builder.output());
    }
  }};
  const Verdict verdict = sweep({bcast, "forgetful", 0, &forgetful}, 64);
  EXPECT_EQ(verdict.ranks, 6U);
  EXPECT_TRUE(verdict.fault.value_or("").starts_with("rank 5: "));
}

TEST(Sweep, SamplesUpToTheLimit) {
  const Verdict verdict = sweep(*find_algorithm(allreduce, "node_aware"), 1000);
  EXPECT_EQ(verdict.fault, std::nullopt);
  EXPECT_EQ(verdict.ranks, 1000U);
}

}  // namespace
}  // namespace ucg
