// The ids and the plan attributes of later HUCX releases.
#include <gtest/gtest.h>

#include <array>

#include "select/rules/formats.hpp"

namespace ucg {
namespace {

using enum Collective;

TEST(LaterHucx, EveryIdHasAnAlgorithm) {
  constexpr auto highest =
      std::to_array<std::pair<Collective, unsigned>>({{barrier, 10},
                                                      {bcast, 14},
                                                      {allreduce, 15},
                                                      {reduce, 1},
                                                      {allgatherv, 6},
                                                      {alltoallv, 2},
                                                      {gather, 4},
                                                      {gatherv, 4},
                                                      {scatter, 3},
                                                      {scatterv, 3},
                                                      {reduce_scatter, 2},
                                                      {reduce_scatter_block, 2}});
  for (const auto& [collective, last] : highest)
    for (unsigned id = 1; id <= last + 1; ++id) {
      const Preference found =
          parse_preference(collective, std::to_string(id)).value_or(Preference{});
      EXPECT_EQ(found.algorithm != nullptr, id <= last && (collective != bcast || id != 9))
          << traits_of(collective).name << ' ' << id;
    }
  EXPECT_EQ(parse_preference(allreduce, "12"), parse_preference(allreduce, "rabenseifner"));
}

std::string_view choice(const RuleSet& set, Rank ranks, const Call& call) {
  const std::vector<Place> places(ranks, {.node = 0, .socket = 0});
  const Rule* rule = find_rule(set.rules, Layout(places), call);
  return rule != nullptr ? name_of(rule->choice) : "none";
}

RuleSet read(Collective collective, std::string_view text) {
  RuleSet set;
  read_hucx_attributes(collective, "ATTR", text, set);
  return set;
}

TEST(LaterHucx, TheHighestScoreWinsAndRangesStopBeforeTheirEnds) {
  const RuleSet set = read(allreduce, "\"I:4S:9R:16-G:0-40 i:12s:10r:0-1024g:4\"");
  EXPECT_TRUE(set.warnings.empty());
  EXPECT_EQ(choice(set, 4, {allreduce, 1023}), "rabenseifner");
  EXPECT_EQ(choice(set, 4, {allreduce, 1024}), "ring");
  EXPECT_EQ(choice(set, 3, {allreduce, 16}), "ring");
  EXPECT_EQ(choice(set, 3, {allreduce, 15}), "none");
  EXPECT_EQ(choice(set, 39, {allreduce, 1024}), "ring");
  EXPECT_EQ(choice(set, 40, {allreduce, 1024}), "none");
}

TEST(LaterHucx, ARangeFromZeroTakesCallsWithPrivateCounts) {
  const RuleSet set = read(alltoallv, "I:1R:0-4096");
  EXPECT_EQ(choice(set, 4, {alltoallv}), "pairwise");
  EXPECT_EQ(set.rules.at(0).stands_for, "HUCX's 1 (Ladd)");
}

TEST(LaterHucx, BadAttributesGiveOneWarningAndNoRule) {
  for (const auto& [text, cause] : std::to_array<std::pair<const char*, const char*>>(
           {{"4", "expected I:<id>"},
            {"I:4I:99", "no algorithm 99"},
            {"I:4R:8-8", "must end after"},
            {"I:4X:1", "G:<ranks>"},
            {"I:99999999999999999999", "a whole number"}})) {
    const RuleSet set = read(allreduce, text);
    EXPECT_TRUE(set.rules.empty());
    ASSERT_EQ(set.warnings.size(), 1);
    EXPECT_NE(set.warnings[0].find(cause), std::string::npos) << set.warnings[0];
  }
}

}  // namespace
}  // namespace ucg
