// What each format means, at every threshold and on either side of it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <bit>

#include "algorithms/composition.hpp"
#include "reading.hpp"
#include "select/rules/host_algorithms.hpp"

namespace ucg::test {
namespace {

using enum Collective;
using testing::ElementsAre;
using testing::HasSubstr;

// What a rule says just below the size, at it and just above.
std::vector<std::string> around(const RuleSet& set, const Layout& layout, Collective collective,
                                std::uint64_t bytes) {
  return {says(set, layout, {collective, bytes - 1}), says(set, layout, {collective, bytes}),
          says(set, layout, {collective, bytes + 1})};
}

Layout flat(Rank ranks) { return regular(1, 1, ranks); }

Call in_total(Collective collective, std::uint64_t total, Rank ranks) {
  return {.collective = collective, .bytes = (total + ranks - 1) / ranks, .total = total};
}

TEST(OwnRules, MatchBySizeShapeAndOp) {
  const RuleSet set = read(own_rules);
  EXPECT_THAT(around(set, flat(4), bcast, 100), ElementsAre("auto", "knomial", "knomial"));
  EXPECT_THAT(around(set, flat(4), bcast, 4096), ElementsAre("knomial", "knomial", "auto"));
  EXPECT_THAT(around(set, flat(4), bcast, 1 << 20), ElementsAre("auto", "host", "host"));
  EXPECT_EQ(says(set, flat(5), {bcast, 1 << 20}), "auto");
  EXPECT_EQ(says(set, regular(2, 1, 4), {allreduce, 8}), "ring");
  EXPECT_EQ(says(set, regular(4, 1, 2), {allreduce, 8}), "host");
  EXPECT_EQ(says(set, regular(4, 1, 2), {allreduce, 8, 8, false}), "recursive_doubling");
  EXPECT_EQ(says(set, flat(8), {allreduce, 8}), "auto");
}

TEST(OwnRules, ReadBackAsWritten) {
  const RuleSet set = read(own_rules);
  EXPECT_EQ(meaning(read(own_rules_json(set.rules))), meaning(set));
  EXPECT_TRUE(read(own_rules_json({}, this_machine())).warnings.empty());
  EXPECT_THAT(read(own_rules_json({}, "an \"abacus\"")).warnings,
              ElementsAre(HasSubstr("file:3: the rules were measured on 'an \"abacus\"'")));
}

TEST(Rules, SetTheRadixAndTheSegment) {
  const Policy policy = policy_of(own_rules);
  const Choice choice = choose(policy, {}, flat(8), {bcast, 4096});
  EXPECT_EQ(choice.origin, Origin::rule);
  EXPECT_EQ(choice.rule->source, "file:7");
  EXPECT_EQ(choice.segment, 1024);
  const Layout layout = flat(3);
  const Schedule root = build_schedule(*choice.algorithm, {layout, 0, 0, false, choice.parameters});
  EXPECT_EQ(choice.parameters.degrees.intra_fanout, 3);
  EXPECT_EQ(root.steps.size(), 2);
}

TEST(Rules, GiveWayToAHintAVariableAndReproducibility) {
  Policy policy = policy_of(own_rules);
  const Layout layout = regular(2, 1, 4);
  const Call call{allreduce, 8, 8};
  EXPECT_EQ(choose(policy, {}, layout, call).origin, Origin::rule);
  EXPECT_EQ(choose(policy, Preference{}, layout, call).origin, Origin::automatic);
  policy.reproducible = true;
  for (const Layout& each : {layout, regular(4, 1, 2)}) {
    const Choice choice = choose(policy, {}, each, call);
    EXPECT_EQ(choice.algorithm->order, Order::fixed);
    EXPECT_EQ(choice.rule, nullptr);
  }
  policy.reproducible = false;
  policy.preferences[index_of(allreduce)] = {find_algorithm(allreduce, "linear")};
  EXPECT_EQ(choose(policy, {}, layout, call).algorithm->name, "linear");
}

TEST(Rules, ChooseTheHostAheadOfSetUpOnlyIfTheLayoutCannotMatter) {
  const Policy policy = policy_of(own_rules);
  EXPECT_NE(host_rule(policy, {}, 4, {bcast, 1 << 20}), nullptr);
  EXPECT_EQ(host_rule(policy, {}, 5, {bcast, 1 << 20}), nullptr);
  EXPECT_EQ(host_rule(policy, Preference{}, 4, {bcast, 1 << 20}), nullptr);
  EXPECT_EQ(host_rule(policy, {}, 8, {allreduce, 8}), nullptr);
  const Policy preceded = policy_of(R"({"version": 1, "rules": [
      {"collective": "bcast", "nodes": 2, "algorithm": "chain"}, {"collective": "bcast", "algorithm": "host"}]})");
  EXPECT_EQ(host_rule(preceded, {}, 4, {bcast, 8}), nullptr);
  EXPECT_EQ(choose(preceded, {}, flat(4), {bcast, 8}).algorithm, nullptr);
}

TEST(OpenMpiClassic, TakesTheLastKeyNotAboveAndTheFirstBlockBelowAll) {
  const RuleSet set = read(classic_rules);
  for (const Rank ranks : {2, 3, 4, 15})
    EXPECT_THAT(around(set, flat(ranks), allreduce, 1024),
                ElementsAre("recursive_doubling", "ring", "ring"));
  // Its first size is octal, and above 0.
  for (const Rank ranks : {16, 17})
    EXPECT_THAT(around(set, flat(ranks), allreduce, 8),
                ElementsAre("auto", "rabenseifner", "rabenseifner"));
  EXPECT_THAT(around(set, flat(8), alltoall, 100), ElementsAre("auto", "bruck", "bruck"));
  EXPECT_THAT(around(set, flat(8), alltoall, 1000), ElementsAre("bruck", "linear", "linear"));
  EXPECT_EQ(find_rule(set.rules, flat(8), {alltoall, 1000})->stands_for, "Open MPI's linear_sync");
  EXPECT_EQ(describe_choice(*find_rule(set.rules, flat(8), {bcast, 1})), "chain, segment 2048");
}

TEST(OpenMpiClassic, HasItsOwnSizeForEachCollective) {
  const RuleSet set = read("3  1 1 1 1 10 3 0 0  12 1 1 1 41 3 0 0  14 1 1 1 32 1 0 0");
  EXPECT_EQ(says(set, flat(4), in_total(allgatherv, 39, 4)), "auto");
  EXPECT_EQ(says(set, flat(4), in_total(allgatherv, 40, 4)), "ring");
  EXPECT_EQ(says(set, flat(4), in_total(reduce_scatter, 40, 4)), "auto");
  EXPECT_EQ(says(set, flat(4), in_total(reduce_scatter, 41, 4)), "ring");
  EXPECT_EQ(says(set, flat(4), {scan, 4000, 4}), "auto");
  EXPECT_EQ(says(set, flat(4), {scan, 8, 8}), "linear");
}

TEST(OpenMpiClassic, HasSegmentsOnlyWhereOpenMpiDoes) {
  const auto segmented = [](int id, Collective collective) {
    std::vector<std::size_t> algorithms;
    for (std::size_t algorithm = 1; algorithm <= open_mpi_algorithms(collective).size();
         ++algorithm)
      if (read(fmt::format("1 {} 1 1 1 0 {} 0 32", id, algorithm)).rules.at(0).segment == 32)
        algorithms.push_back(algorithm);
    return algorithms;
  };
  EXPECT_THAT(segmented(2, allreduce), ElementsAre(5));
  EXPECT_THAT(segmented(7, bcast), ElementsAre(2, 3, 4, 5, 6, 7));
  EXPECT_THAT(segmented(11, reduce), ElementsAre(2, 3, 4, 5, 6, 8));
  for (const auto& [id, collective] :
       {std::pair(0, allgather), {3, alltoall}, {9, gather}, {12, reduce_scatter}, {14, scan}})
    EXPECT_THAT(segmented(id, collective), ElementsAre()) << id;
}

TEST(OpenMpiJson, GivesBruckItsRadix) {
  for (const char* name : {"\"bruck-k-fanout\"", "\"bruck\"", "2"}) {
    const RuleSet set = read(fmt::format(
        R"({{"collectives": {{"allgather": [{{"rules": [{{"alg": {}, "faninout": 4}}]}}]}}}})",
        name));
    EXPECT_EQ(describe_choice(set.rules.at(0)), "bruck, radix 4");
  }
  EXPECT_EQ(read("1 0 1 1 1 0 2 0 0").rules.at(0).radix, 2);
  EXPECT_EQ(read("1 7 1 1 1 0 7 8 0").rules.at(0).radix, 4);
}

TEST(PrivateCounts, AreZeroBytesToOpenMpi) {
  const RuleSet set = read("1 4 1 1 2\n0 2 0 0\n1024 1 0 0");
  EXPECT_EQ(says(set, flat(4), {alltoallv}), "pairwise");
  EXPECT_THAT(set.warnings, ElementsAre(HasSubstr("file:2: the rule takes calls of every size")));
  EXPECT_THAT(audit(set.rules), ElementsAre(HasSubstr("file:3: the rule is shadowed")));
  EXPECT_THAT(read("1 4 1 1 1 0 2 0 0").warnings, ElementsAre());
}

TEST(PrivateCounts, PassOtherTestsOfSizeOnlyOnceOneIsAgreed) {
  for (const char* text : {R"({"version": 1, "rules": [
           {"collective": "alltoallv", "bytes": {"max": "4K"}, "algorithm": "linear"},
           {"collective": "alltoallv", "algorithm": "pairwise"}]})",
                           R"({"collective=alltoallv": {
           "total_msg_size<=4096": {"algorithm=MPIR_Alltoallv_intra_scattered": {}},
           "any": {"algorithm=MPIR_Alltoallv_intra_pairwise_sendrecv_replace": {}}}})"}) {
    const RuleSet set = read(text);
    EXPECT_EQ(says(set, flat(4), {alltoallv}), "pairwise");
    EXPECT_EQ(says(set, flat(4), {alltoallv, 1000}), "linear");
    EXPECT_EQ(says(set, flat(4), {alltoallv, 5000}), "pairwise");
    EXPECT_THAT(audit(set.rules), ElementsAre());
  }
}

TEST(MpichTree, CountsAllBlocksOfAVectorCollectiveAndGivesLeavesOnlyTheirOwnParameters) {
  const RuleSet set = read(R"({
      "collective=allgatherv": {"count<=40": {"algorithm=MPIR_Allgatherv_intra_ring": {"chunk_size=8": {}}}},
      "collective=bcast": {"algorithm=MPIR_Bcast_intra_pipelined_tree": {"k=3": {}, "chunk_size=64": {}}}})");
  EXPECT_EQ(describe_choice(*find_rule(set.rules, flat(4), in_total(allgatherv, 40, 4))), "ring");
  EXPECT_EQ(says(set, flat(4), in_total(allgatherv, 41, 4)), "auto");
  EXPECT_EQ(describe_choice(*find_rule(set.rules, flat(4), {bcast})),
            "knomial, radix 3, segment 64");
}

TEST(OpenMpiJson, LooksInTheFirstBlockThatMatchesAndNoOther) {
  const RuleSet set = read(open_mpi_json);
  for (const auto& [total, expected] :
       {std::pair(99, "auto"), {100, "ring"}, {199, "ring"}, {200, "auto"}})
    EXPECT_EQ(says(set, flat(8), in_total(reduce_scatter, total, 8)), expected);
  for (const Layout& layout : {flat(3), flat(9), regular(2, 1, 4)})
    EXPECT_EQ(says(set, layout, in_total(reduce_scatter, 100, layout.size())), "recursive_halving");
  EXPECT_EQ(find_rule(set.rules, regular(6, 1, 1), {reduce, 8})->radix, 5);
  EXPECT_EQ(says(set, regular(3, 1, 2), {reduce, 8}), "auto");
}

TEST(MpichTree, EntersTheFirstTrueSiblingAndNeverTurnsBack) {
  const RuleSet set = read(mpich_tree);
  EXPECT_EQ(says(set, flat(3), {allreduce, 8}), "ring");
  EXPECT_THAT(around(set, regular(4, 1, 1), allreduce, 64),
              ElementsAre("knomial", "knomial", "auto"));
  EXPECT_EQ(says(set, placed({{0}, {0}, {1}, {1}, {2}}), {allreduce, 8}), "knomial");
  EXPECT_EQ(says(set, flat(4), {.collective = allreduce, .bytes = 8, .predefined_op = false}),
            "recursive_doubling");
  EXPECT_EQ(says(set, flat(7), {allreduce, 24, 8}), "node_aware");
  EXPECT_EQ(says(set, flat(7), {allreduce, 32, 8}), "rabenseifner");
  // After a test of the call, MPICH takes comm_size<8 to include 8.
  EXPECT_EQ(says(set, flat(8), {allreduce, 64, 8}), "rabenseifner");
  EXPECT_EQ(describe_choice(*find_rule(set.rules, flat(9), {allreduce, 64, 8})),
            "recursive_multiplying, radix 3");
  EXPECT_THAT(around(set, flat(8), allgather, 100), ElementsAre("bruck", "ring", "ring"));
  EXPECT_THAT(set.notes, ElementsAre(HasSubstr("iallreduce")));
  EXPECT_TRUE(audit(set.rules).empty());
}

TEST(PgmpiProfile, HasInclusiveRangesForOneRankCount) {
  const RuleSet set = read(profile);
  const std::string mockup = "reducescatterblock_as_allreduce";
  EXPECT_THAT(around(set, flat(6), reduce_scatter_block, 1), ElementsAre("auto", mockup, mockup));
  EXPECT_THAT(around(set, flat(6), reduce_scatter_block, 64), ElementsAre(mockup, mockup, "auto"));
  EXPECT_THAT(around(set, flat(6), reduce_scatter_block, 100),
              ElementsAre("auto", "circulant", "circulant"));
  EXPECT_EQ(says(set, flat(7), {reduce_scatter_block, 8}), "auto");
}

TEST(Twins, AllExist) {
  for (const Collective collective : all_collectives)
    for (const auto algorithms : {open_mpi_algorithms(collective), mpich_algorithms(collective)})
      for (const HostAlgorithm& equivalent : algorithms)
        EXPECT_EQ(name_of(equivalent.rule({}, "").choice), equivalent.ours);
}

TEST(Mockups, Are23AndTheirStagesTakeTheBuiltInChoice) {
  const Policy policy =
      policy_of(R"({"version": 1, "rules": [{"collective": "bcast", "algorithm": "host"},
      {"collective": "reduce", "algorithm": "reduce_as_allreduce"}]})");
  const Layout layout = regular(3, 2, 2);
  int mockups = 0;
  for (const Collective collective : all_collectives) {
    const Call call{collective, 1200, 1, !traits_of(collective).reduces};
    for (const Candidate& candidate : candidates(policy, layout, call))
      EXPECT_EQ(composition_of(*candidate.algorithm), nullptr);
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      const Composition* composition = composition_of(algorithm);
      if (composition == nullptr) continue;
      ++mockups;
      const Choice choice = choose(policy, Preference{&algorithm}, layout, call);
      const auto* ran = choice.parameters.stages.begin();
      for (const auto& [inner, size] : composition->stages()) {
        const Call alone{inner, bytes_of(size, call.bytes, 12), 1,
                         call.commutative || !traits_of(inner).reduces};
        std::vector<Candidate> best = candidates({}, layout, alone);
        std::erase_if(best, [](const Candidate& it) { return it.algorithm->relays; });
        EXPECT_EQ(ran++->algorithm, best.front().algorithm) << algorithm.name;
      }
    }
  }
  EXPECT_EQ(mockups, 23);
}

TEST(Mockups, GiveWayToAutoPastTheirMemoryLimits) {
  const Policy policy = policy_of(config);
  const auto fits = [&policy](const char* name, Rank ranks, std::uint64_t bytes) {
    const Algorithm* asked = find_algorithm(allgather, name);
    const Choice choice = choose(policy, Preference{asked}, flat(ranks), {allgather, bytes});
    EXPECT_TRUE(choice.algorithm == asked || choice.fallbacks.at(0)->name == "memory_limit");
    return choice.algorithm == asked;
  };
  EXPECT_TRUE(fits("allgather_as_allreduce", 8, 100));
  EXPECT_FALSE(fits("allgather_as_allreduce", 8, 101));
  EXPECT_TRUE(fits("allgather_as_allgatherv", 8, 1 << 20));
  EXPECT_FALSE(fits("allgather_as_allgatherv", 9, 1));
}

TEST(Audit, FindsAShadowFarAboveInTheLargestFile) {
  std::vector<Rule> rules;
  for (std::uint64_t index = 0; index + 1 < most_rules; ++index)
    rules.push_back({.collective = bcast,
                     .when = Conditions()
                                 .with(Fact::ranks, exactly(2 + index / 40))
                                 .with(Fact::bytes, exactly(index % 40)),
                     .source = std::to_string(index)});
  rules.push_back(rules[5000]);
  EXPECT_THAT(audit(rules), ElementsAre(HasSubstr("shadowed: the rules up to 5000 ")));
}

TEST(Audit, FlagsRulesThatCanNeverApply) {
  const RuleSet set = read(R"({"version": 1, "rules": [
      {"collective": "bcast", "bytes": {"max": 100}, "algorithm": "linear"},
      {"collective": "bcast", "bytes": {"min": 101, "max": 200}, "algorithm": "chain"},
      {"collective": "bcast", "bytes": {"min": 50, "max": 200}, "algorithm": "binomial"},
      {"collective": "bcast", "bytes": {"min": 50, "max": 201}, "algorithm": "binomial"},
      {"collective": "barrier", "bytes": {"min": 1}, "algorithm": "linear"},
      {"collective": "reduce", "ranks": 6, "nodes": 2, "ranks_per_node": 4, "algorithm": "linear"},
      {"collective": "reduce", "ranks": 7, "nodes": 2, "ranks_per_node": 4, "algorithm": "linear"},
      {"collective": "allgather", "ranks": {"min": 5, "max": 7}, "algorithm": "recursive_doubling"},
      {"collective": "allreduce", "commutative": false, "algorithm": "circulant"}]})");
  EXPECT_THAT(
      audit(set.rules),
      ElementsAre(
          HasSubstr("file:4: the rule is shadowed: the rules up to file:3"),
          HasSubstr("file:6: the rule is impossible: no barrier has bytes >= 1"),
          HasSubstr("file:7: the rule is impossible"),
          HasSubstr("file:9: the rule is impossible: recursive_doubling needs a rank count"),
          HasSubstr("file:10: the rule is impossible: circulant needs a commutative op")));
  EXPECT_THAT(audit(read("1 2 1 4 3\n0 3 0 0\n900 4 0 0\n100 6 0 0").rules),
              ElementsAre(HasSubstr("file:3: the rule is impossible")));
}

}  // namespace
}  // namespace ucg::test
