// Set-up, settings, and what users are told when something is wrong.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <thread>

#include "trial.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using Data = std::vector<std::int64_t>;

struct Outcome {
  std::vector<ucs_status_t> statuses;
  std::string messages;
};

Outcome outcome_of(const World& world, const std::function<ucs_status_t(std::uint32_t)>& call) {
  Outcome outcome{std::vector<ucs_status_t>(world.size())};
  testing::internal::CaptureStderr();
  world.run([&](std::uint32_t rank) { outcome.statuses[rank] = call(rank); });
  outcome.messages = testing::internal::GetCapturedStderr();
  return outcome;
}

Outcome barrier_in(const World& world) {
  return outcome_of(
      world, [&](std::uint32_t rank) { return ucg_collective_run(world.group(rank), &barrier); });
}

void expect_one_message(const Outcome& outcome, ucs_status_t status, const std::string& text) {
  EXPECT_THAT(outcome.statuses, Each(status));
  EXPECT_THAT(outcome.messages, HasSubstr(text));
  EXPECT_EQ(occurrences(outcome.messages, "\n"), 1) << outcome.messages;
}

TEST(Setup, LaterGroupsExchangeOnlyIds) {
  World world(3);
  world.finish();
  EXPECT_EQ(world.latest_board().exchanges().size(), 2);
  world.new_groups();
  world.finish();
  EXPECT_THAT(world.latest_board().exchanges(), testing::ElementsAre(testing::Le(96)));
}

TEST(Setup, ASingleAllgatherIsEnoughForStrangers) {
  World world(2);  // its first group has not got past the badges
  const World::Groups groups = world.new_groups([](ucg_group_params_t& params) {
    params.field_mask |= UCG_GROUP_PARAM_FIELD_FLAGS;
    params.flags = UCG_GROUP_FLAG_SINGLE_ALLGATHER;
  });
  std::array data = {Data{1}, Data{2}};
  for (const int rank : {0, 1}) start(groups[rank], sum_in_place(data[rank]));
  world.finish();
  EXPECT_THAT(data, Each(Data{3}));
  EXPECT_EQ(world.latest_board().exchanges().size(), 1);
}

TEST(Setup, AGroupWithAParentSendsNothingAndItsRootDoesNotWait) {
  World world(3);
  const World::Groups parents = world.new_groups([](ucg_group_params_t& params) {
    params.field_mask |= UCG_GROUP_PARAM_FIELD_FLAGS;
    params.flags = UCG_GROUP_FLAG_CONNECT;
  });
  world.finish();
  const std::array<std::uint32_t, 2> members{2, 0};
  std::array data = {Data{7}, Data{0}};
  for (const std::uint32_t rank : {0, 1}) {  // one after the other
    const ucg_group_params_t params{.field_mask = UCG_GROUP_PARAM_FIELD_PARENT,
                                    .rank = rank,
                                    .size = 2,
                                    .parent = parents[members[rank]],
                                    .parent_ranks = members.data(),
                                    .key = 1};
    ucg_group_h group = nullptr;
    ASSERT_EQ(ucg_group_create(world.context(members[rank]), &params, &group), UCS_OK);
    EXPECT_EQ(ucg_request_test(start(group, bcast(data[rank], 0))), UCS_OK);
  }
  EXPECT_EQ(data[1], Data{7});
}

TEST(Settings, ABadAlgorithmOnAnyRankGetsOneWarningWithTheChoices) {
  const Outcome outcome = barrier_in(World(3, {}, {{2, {{"ALLREDUCE_ALGORITHM", "rign"}}}}));
  expect_one_message(outcome, UCS_OK, "UCX_BUILTIN_ALLREDUCE_ALGORITHM=rign is not valid");
  EXPECT_THAT(outcome.messages, HasSubstr("ring"));
}

TEST(Settings, ABadDegreeGivesWayToTheDefault) {
  expect_one_message(barrier_in(World(2, {{"DEGREE_INTER_FANIN", "1"}})), UCS_OK,
                     "FANIN=1 is not valid: use a whole number from 2 to 4294967295. Using 8");
}

TEST(Settings, OtherBadValuesStopAllRanks) {
  expect_one_message(barrier_in(World(3, {{"FALLBACK", "maybe"}})), UCS_ERR_INVALID_PARAM,
                     "UCX_BUILTIN_FALLBACK=maybe is not valid: use warn, quiet or error");
  expect_one_message(barrier_in(World(3, {{"LAYOUT", "2x2x2"}})), UCS_ERR_INVALID_PARAM,
                     "UCX_BUILTIN_LAYOUT=2x2x2 places 8 ranks, but the job has 3");
}

TEST(Settings, LibfabricIsLoadedOnlyWhenAskedFor) {
  EXPECT_THAT(barrier_in(World(2, {{"SHM", "n"}})).statuses, Each(UCS_OK));
  EXPECT_EQ(dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD), nullptr);
  // In the build folder the module is not beside libucg.
  expect_one_message(barrier_in(World(2, {{"TRANSPORT", "ofi"}})), UCS_ERR_INVALID_PARAM,
                     "ucx/libucg_ofi.so.0, which is built where libfabric is found");
}

TEST(Settings, SpellingsOfOneValueAgree) {
  const World world(2, {{"BARRIER_ALGORITHM", "1"}, {"CHECK", "no"}},
                    {{1, {{"BARRIER_ALGORITHM", " Recursive_Doubling\r"}, {"CHECK", "N"}}}});
  const Outcome outcome = barrier_in(world);
  EXPECT_THAT(outcome.statuses, Each(UCS_OK));
  EXPECT_EQ(outcome.messages, "");
  EXPECT_STREQ(ucg_group_last_algorithm(world.group(1)), "recursive_doubling");
}

TEST(Settings, RanksThatDifferStopEvenIfOneChoosesTheHost) {
  const Outcome outcome = barrier_in(World(3, {}, {{1, {{"BARRIER_ALGORITHM", "host"}}}}));
  expect_one_message(outcome, UCS_ERR_INVALID_PARAM,
                     "UCX_BUILTIN_BARRIER_ALGORITHM is auto on rank 0 but host on rank 1");
  EXPECT_THAT(outcome.messages, HasSubstr("-x UCX_BUILTIN_BARRIER_ALGORITHM"));
}

TEST(Settings, FallbackErrorRefusesTheCallAndKeepsTheGroup) {
  const World world(2, {{"BARRIER_ALGORITHM", "3"}, {"FALLBACK", "error"}, {"LAYOUT", "0.0,0.*"}});
  expect_one_message(barrier_in(world), UCS_ERR_REJECTED, "bind-to none");
  world.run([&](std::uint32_t rank) {
    Data data{1};
    const ucg_collective_params_t params = sum_in_place(data);
    EXPECT_EQ(ucg_collective_run(world.group(rank), &params), UCS_OK);
    EXPECT_EQ(data, Data{2});
  });
}

// Set-up compares what the two members' rules mean.
TEST(Settings, PackedRulesMeanWhatTheirFileDid) {
  const std::string path = testing::TempDir() + "rules" + std::to_string(getpid());
  std::ofstream(path) << R"({"version": 2, "model": {"link_byte_ps": 400}, "rules": [
      {"collective": "bcast", "bytes": {"max": 99}, "algorithm": "knomial", "radix": 5, "segment": 64},
      {"collective": "reduce", "algorithm": "host"},
      {"collective": "barrier", "ranks": 2, "algorithm": "dissemination"}]})";
  const World reader(1, {{"RULES", path}});
  setenv("UCX_BUILTIN_RULES", path.c_str(), 1);
  void* packed = nullptr;
  ucg_context_params_t given{.field_mask = UCG_CONTEXT_PARAM_FIELD_RULES};
  ASSERT_EQ(ucg_rules_pack(&packed, &given.rules_bytes), UCS_OK);
  std::filesystem::remove(path);
  given.rules = packed;
  std::array<ucg_context_h, 2> contexts{reader.context(0)};
  ASSERT_EQ(ucg_context_create(&given, &contexts[1]), UCS_OK);
  std::free(packed);
  unsetenv("UCX_BUILTIN_RULES");

  Board board(2);
  std::array<ucg_group_h, 2> groups{};
  for (const int rank : {0, 1}) {
    const ucg_group_params_t params = board.params(rank);
    ASSERT_EQ(ucg_group_create(contexts[rank], &params, &groups[rank]), UCS_OK);
  }
  std::jthread other([&] { ucg_collective_run(groups[0], &barrier); });
  EXPECT_EQ(ucg_collective_run(groups[1], &barrier), UCS_OK);
  EXPECT_STREQ(ucg_group_last_algorithm(groups[1]), "dissemination");
  other.join();
  ucg_context_destroy(contexts[1]);
}

TEST(Hints, OutrankTheVariableUntilWithdrawn) {
  const World world(2, {{"BARRIER_ALGORITHM", "host"}});
  EXPECT_THAT(barrier_in(world).statuses, Each(UCG_ERR_HOST));
  for (const int rank : {0, 1}) ucg_group_set_algorithm(world.group(rank), UCG_BARRIER, "1");
  EXPECT_THAT(barrier_in(world).statuses, Each(UCS_OK));
  for (const int rank : {0, 1}) ucg_group_set_algorithm(world.group(rank), UCG_BARRIER, nullptr);
  ucg_request_h request = nullptr;
  for (const int rank : {0, 1})
    EXPECT_EQ(ucg_collective_start(world.group(rank), &barrier, &request), UCG_ERR_HOST);
}

TEST(Hints, ThatDifferAreFoundAtTheNextCall) {
  const World world(2);
  ucg_group_set_algorithm(world.group(0), UCG_ALLREDUCE, "ring");
  ucg_group_set_algorithm(world.group(1), UCG_ALLREDUCE, nullptr);
  expect_one_message(barrier_in(world), UCS_ERR_INVALID_PARAM,
                     "ucg_allreduce_algorithm is ring on rank 0 but unset on rank 1");
}

TEST(Hints, ThatDifferFromTheStartFailSetUp) {
  World world(2);
  const std::array<const char*, 1> algorithms = {"host"};
  const World::Groups groups = world.new_groups([&](ucg_group_params_t& params) {
    params.field_mask |= UCG_GROUP_PARAM_FIELD_ALGORITHMS;
    params.algorithms = algorithms.data();
    params.algorithm_count = params.rank;
  });
  expect_one_message(
      outcome_of(world,
                 [&](std::uint32_t rank) { return ucg_collective_run(groups[rank], &barrier); }),
      UCS_ERR_INVALID_PARAM, "ucg_barrier_algorithm is unset on rank 0 but host on rank 1");
}

TEST(Check, NamesWhatDiffers) {
  const World world(3, {{"CHECK", "y"}});
  const auto with_mistake = [&world](ucg_collective_t collective, auto mistake) {
    return outcome_of(world, [&](std::uint32_t rank) {
      const Trial trial({.collective = collective, .size = 3, .count = 4}, rank);
      ucg_collective_params_t params = trial.params();
      if (rank == 2) mistake(params);
      return ucg_collective_run(world.group(rank), &params);
    });
  };
  expect_one_message(with_mistake(UCG_BCAST, [](auto& params) { params.root = 1; }),
                     UCS_ERR_INVALID_PARAM, "the root: 0 on rank 0 but 1 on rank 2");
  expect_one_message(with_mistake(UCG_ALLREDUCE, [](auto& params) { params.op = UCG_OP_MAX; }),
                     UCS_ERR_INVALID_PARAM, "the op: sum on rank 0 but max on rank 2");
  expect_one_message(with_mistake(UCG_ALLGATHER, [](auto& params) { params.count = 0; }),
                     UCS_ERR_INVALID_PARAM, "the size in bytes: 32 on rank 0 but 0 on rank 2");
  expect_one_message(with_mistake(UCG_GATHERV, [](auto& params) { --params.count; }),
                     UCS_ERR_INVALID_PARAM, "one sends more or fewer bytes than its peer expects");
  EXPECT_THAT(barrier_in(world).statuses, Each(UCS_OK));
}

TEST(Timeout, NamesTheRankThatNeverArrives) {
  const World world(2, {}, {{0, {{"TIMEOUT", "20ms"}}}});
  world.finish();
  const Outcome outcome = outcome_of(world, [&](std::uint32_t rank) {
    return rank == 0 ? ucg_collective_run(world.group(rank), &barrier) : UCS_ERR_TIMED_OUT;
  });
  EXPECT_THAT(outcome.statuses, Each(UCS_ERR_TIMED_OUT));
  EXPECT_THAT(
      outcome.messages,
      testing::MatchesRegex("[^\n]*barrier on a group of 2 ranks: after "
                            "UCX_BUILTIN_TIMEOUT=0.02s, call 1 waits for world rank 1 [^\n]*"
                            "does not answer\n[^\n]*giving up[^\n]*\n"));
}

TEST(Arguments, WrongOnesAreNamed) {
  const World world(1);
  const auto expect_refusal = [&world](auto mistake, const std::string& text) {
    Data data{1};
    ucg_collective_params_t params = sum_in_place(data);
    mistake(params);
    expect_one_message(
        outcome_of(world,
                   [&](std::uint32_t) { return ucg_collective_run(world.group(0), &params); }),
        UCS_ERR_INVALID_PARAM, text);
  };
  expect_refusal([](auto& it) { it.collective = UCG_COLLECTIVE_LAST; }, "no such collective");
  expect_refusal([](auto& it) { it.field_mask = 0; }, "count and type are missing");
  expect_refusal([](auto& it) { it.recv_buffer = nullptr; }, "a buffer is null");
  expect_refusal([](auto& it) { it.op = UCG_OP_MAXLOC; }, "does not apply to the type");
  expect_refusal([](auto& it) { it.op = UCG_OP_USER; }, "needs user_op");
  expect_refusal([](auto& it) { it.type = UCG_TYPE_OPAQUE; }, "needs type_size");
  expect_refusal([](auto& it) { it.count = SIZE_MAX; }, "the count is too large");
  expect_refusal([](auto& it) { it.collective = UCG_ALLGATHERV; }, "blocks are missing");
}

}  // namespace
}  // namespace ucg::test
