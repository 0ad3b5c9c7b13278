#include <gtest/gtest.h>

#include "../algorithms/layouts.hpp"
#include "select/select.hpp"

namespace ucg {
namespace {

using enum Collective;
using test::regular;

Preference named(Collective collective, std::string_view name) {
  return {find_algorithm(collective, name)};
}

TEST(Preference, IsAnIdOrANameInAnyCase) {
  EXPECT_EQ(parse_preference(allreduce, "4"), named(allreduce, "ring"));
  EXPECT_EQ(parse_preference(allreduce, "RiNg"), named(allreduce, "ring"));
  EXPECT_EQ(parse_preference(allreduce, "AUTO"), Preference{});
  EXPECT_EQ(parse_preference(gather, "0"), Preference{});
  EXPECT_EQ(parse_preference(scan, "Host"), (Preference{nullptr, true}));
  for (const char* bad : {"", "9", "15", "-1", "1.5", "1x", "1 1", "4294967297", "ring", "binomia"})
    EXPECT_EQ(parse_preference(bcast, bad), std::nullopt) << bad;
}

TEST(Preference, ReadsBackItsOwnNameAndIsListed) {
  for (const Collective collective : all_collectives) {
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      EXPECT_EQ(parse_preference(collective, name_of({&algorithm})), Preference{&algorithm});
      EXPECT_NE(preference_choices(collective).find(algorithm.name), std::string::npos);
    }
  }
  EXPECT_TRUE(preference_choices(bcast).starts_with("auto (0), host, binomial (1), "));
}

TEST(Choice, AHintOutranksTheVariable) {
  const Layout layout = regular(1, 1, 4);
  const Call call{allreduce, 8, 8};
  Policy policy;
  EXPECT_EQ(choose(policy, {}, layout, call).origin, Origin::automatic);

  policy.preferences[index_of(allreduce)] = named(allreduce, "ring");
  EXPECT_EQ(choose(policy, {}, layout, call).algorithm->name, "ring");
  EXPECT_EQ(choose(policy, {}, layout, call).origin, Origin::variable);
  const Choice hinted = choose(policy, named(allreduce, "circulant"), layout, call);
  EXPECT_EQ(hinted.algorithm->name, "circulant");
  EXPECT_EQ(hinted.origin, Origin::hint);
  EXPECT_EQ(choose(policy, Preference{}, layout, call).origin, Origin::automatic);

  policy.preferences[index_of(allreduce)] = {.host = true};
  EXPECT_TRUE(chooses_host(policy, {}, allreduce));
  EXPECT_EQ(choose(policy, {}, layout, call).algorithm, nullptr);
  EXPECT_FALSE(chooses_host(policy, Preference{}, allreduce));
  EXPECT_FALSE(chooses_host(policy, {}, bcast));
}

TEST(Choice, CarriesTheDegrees) {
  const Policy policy{.degrees = {3, 4, 5, 6}};
  EXPECT_EQ(
      choose(policy, named(bcast, "knomial"), regular(2, 1, 2), {bcast, 8}).parameters.degrees,
      policy.degrees);
}

TEST(Reproducible, OutranksEveryOtherChoiceOfAReduction) {
  const Layout layout = regular(3, 2, 2);
  const Policy policy{.reproducible = true};
  const Preference host{.host = true};
  for (const Collective collective : all_collectives) {
    const bool reduces = traits_of(collective).reduces;
    EXPECT_EQ(chooses_host(policy, host, collective), !reduces);
    if (!reduces) continue;
    EXPECT_EQ(choose(policy, host, layout, {collective, 8}).algorithm->order, Order::fixed);
    for (const Algorithm& asked : algorithms_of(collective)) {
      const Choice choice = choose(policy, Preference{&asked}, layout, {collective, 4096});
      EXPECT_EQ(choice.algorithm->order, Order::fixed);
      EXPECT_EQ(choice.algorithm == &asked, asked.order == Order::fixed);
      EXPECT_EQ(choice.origin, choice.algorithm == &asked ? Origin::hint : Origin::reproducible);
      EXPECT_TRUE(choice.fallbacks.empty());
    }
  }
  EXPECT_EQ(choose(policy, {}, layout, {allreduce, 1U << 24U}).algorithm->name, "rabenseifner");
}

const std::vector<Layout> layouts{
    regular(1, 1, 1),    regular(1, 1, 2),
    regular(1, 1, 8, 4), regular(1, 2, 64),
    regular(12, 1, 1),   regular(2, 1, 4, 4),
    regular(17, 2, 24),  test::placed({{0}, {1}, {0}, {2}, {0}, {1}, {0}})};

void expect_fit(const Layout& layout, const Call& call) {
  const Choice choice = choose({}, {}, layout, call);
  const Algorithm& algorithm = *choice.algorithm;
  EXPECT_TRUE(choice.fallbacks.empty());
  EXPECT_EQ(algorithm.needs & unmet_needs(layout), 0U);
  EXPECT_TRUE(call.commutative || algorithm.order != Order::any);
  EXPECT_TRUE(choice.segment == 0 || algorithm.segmentable || algorithm.relays);
  EXPECT_EQ(choice.segment % call.element_size, 0U);

  const Candidate best = candidates({}, layout, call).at(0);
  EXPECT_EQ(best.algorithm, &algorithm);
  EXPECT_EQ(best.parameters, choice.parameters);
}

TEST(Auto, TakesTheBestCandidateThatFitsAndSaysNothing) {
  for (const Layout& layout : layouts) {
    for (const Collective collective : all_collectives) {
      for (const std::uint64_t bytes : {0ULL, 48ULL, 48ULL << 10U, 48ULL << 30U}) {
        expect_fit(layout, {collective, bytes});
        if (traits_of(collective).reduces) expect_fit(layout, {collective, bytes, 48, false});
      }
    }
  }
}

// A tenth more data never takes less time, nor much more than a tenth more.
TEST(Auto, ForecastsNoCliffs) {
  for (const Layout& layout : layouts) {
    for (const Collective collective : all_collectives) {
      std::uint64_t last = candidates({}, layout, {collective, 10}).at(0).nanoseconds;
      for (std::uint64_t bytes = 11; bytes < std::uint64_t{1} << 32U; bytes += bytes / 10) {
        const std::uint64_t time = candidates({}, layout, {collective, bytes}).at(0).nanoseconds;
        ASSERT_TRUE(time >= last && time <= last + last / 4)
            << traits_of(collective).name << ", " << layout.size() << " ranks, " << bytes << " B";
        last = time;
      }
    }
  }
}

TEST(Auto, NeedsNoScratchThatGrowsWithALongMessage) {
  for (const Layout& layout : layouts) {
    for (const Collective collective : all_collectives) {
      if (traits_of(collective).geometry == Geometry::private_counts) continue;
      const Choice choice = choose({}, {}, layout, {collective, 1U << 30U});
      for (Rank rank = 0; choice.segment == 0 && rank < layout.size(); ++rank)
        ASSERT_EQ(build_schedule(*choice.algorithm, {layout, rank, 0, false, choice.parameters})
                      .scratch_blocks,
                  0U)
            << traits_of(collective).name << ' ' << choice.algorithm->name;
    }
  }
}

Schedule schedule_of(const Layout& layout, const Call& call, Rank rank, const Policy& policy = {}) {
  const Choice choice = choose(policy, {}, layout, call);
  return build_schedule(*choice.algorithm, {layout, rank, 0, false, choice.parameters});
}

double vectors_sent(const Schedule& schedule) {
  double blocks = 0;
  for (const Step& step : schedule.steps)
    if (step.action == Action::send) blocks += step.left.count;
  return blocks / schedule.blocks;
}

TEST(Auto, TakesFewRoundsForShortVectorsAndFewBytesForLongOnes) {
  const Layout nodes = regular(100, 1, 1);
  EXPECT_LE(schedule_of(nodes, {allreduce, 8, 8}, 0).rounds.size(), 7U);
  EXPECT_LE(vectors_sent(schedule_of(nodes, {allreduce, 1U << 28U, 8}, 0)), 2.0);
  EXPECT_LE(vectors_sent(schedule_of(nodes, {bcast, 1U << 28U}, 0)), 2.0);
}

// Even where ranks share CPUs, which makes the ring's many steps dear.
TEST(Auto, KeepsLongMessagesToOnePeerOverTcp) {
  std::vector<Place> places(16);
  for (std::uint32_t rank = 0; rank < places.size(); ++rank) places[rank].node = rank;
  const Layout layout(places, 8, Fabric::tcp, {.latency_ns = 5000, .megabytes_a_second = 1190});
  const auto choice_for = [&layout](std::uint64_t bytes) {
    return choose({}, {}, layout, {allreduce, bytes, 8}).algorithm->name;
  };
  EXPECT_EQ(choice_for(4U << 20U), "ring");
  EXPECT_NE(choice_for(256U << 10U), "ring");
}

TEST(Auto, KeepsShortMessagesOffTheNetworkButForTheLeaders) {
  const Layout layout = regular(16, 2, 32);
  for (const Step& step : schedule_of(layout, {allreduce, 8, 8}, 5).steps)
    EXPECT_LT(step.peer, 64U);
}

TEST(Auto, PassesOneLongBlockAmongShortOnesOnInSegments) {
  const Layout layout = regular(64, 1, 1);
  Call call{
      .collective = allgatherv, .bytes = 1U << 20U, .equal_blocks = false, .total = 64U << 20U};
  const Choice even = choose({}, {}, layout, call);
  call.largest = call.total;
  const Choice skewed = choose({}, {}, layout, call);
  EXPECT_GT(skewed.nanoseconds, even.nanoseconds);
  EXPECT_EQ(skewed.algorithm->name, "ring");
  EXPECT_GT(skewed.segment, 0U);
}

TEST(Auto, RelaysAnAlltoallvOnlyIfItIsKnownToBeShortAndDense) {
  const Layout layout = regular(32, 2, 8);
  const auto relays = [&layout](std::uint64_t bytes, std::uint32_t peers) {
    return choose({}, {}, layout, {.collective = alltoallv, .bytes = bytes, .peers = peers})
        .algorithm->relays;
  };
  EXPECT_TRUE(relays(8, 512));
  EXPECT_FALSE(relays(8, 2));
  EXPECT_FALSE(relays(1U << 20U, 512));
  EXPECT_FALSE(relays(0, 0));
}

TEST(Auto, TakesFewerDependentStepsWhereRanksShareCpus) {
  const Call call{allreduce, 64, 8};
  EXPECT_LT(schedule_of(regular(1, 1, 32, 16), call, 0).rounds.size(),
            schedule_of(regular(1, 1, 32), call, 0).rounds.size());
}

TEST(Auto, GivesOnlyTheFirstRankAFlatTreeWhereVeryManyShareACpu) {
  const auto sends_of = [](Rank root, const Layout& layout, const Call& call) {
    const Choice choice = choose({}, {}, layout, call);
    const Schedule schedule =
        build_schedule(*choice.algorithm, {layout, root, root, false, choice.parameters});
    return std::ranges::count(schedule.steps, Action::send, &Step::action);
  };
  for (const Collective collective : {bcast, scatter}) {
    EXPECT_EQ(sends_of(0, regular(1, 1, 80, 40), {collective, 8}), 79);
    EXPECT_LT(sends_of(5, regular(1, 1, 80, 40), {collective, 8}), 20);
    EXPECT_EQ(sends_of(5, regular(1, 1, 80, 40), {collective, 16384}), 79);
    EXPECT_EQ(sends_of(5, regular(1, 1, 16, 8), {collective, 8}), 15);
  }
}

// Ranks that have started no transport do not know it.
TEST(Auto, TakesNoNoticeOfTheFabricOnOneNode) {
  for (const std::size_t ranks : {2, 7, 48})
    for (const Collective collective : all_collectives)
      for (const std::uint64_t bytes : {8, 4096, 1 << 20, 64 << 20}) {
        const auto choice_on = [&](Fabric fabric) {
          const Layout layout(std::vector<Place>(ranks), 1, fabric);
          const Candidate best = candidates({}, layout, {collective, bytes, 8}).at(0);
          return std::tuple(best.algorithm, best.parameters.radix, best.segment,
                            best.segments_in_flight, best.nanoseconds);
        };
        EXPECT_EQ(choice_on(Fabric::tcp), choice_on(Fabric::rdma));
      }
}

TEST(Auto, PricesANodeWithoutSharedMemoryAsANetwork) {
  const Call call{allreduce, 8, 8};
  EXPECT_EQ(candidates({.shared_memory = false}, regular(1, 1, 2), call).at(0).nanoseconds,
            candidates({}, regular(2, 1, 1), call).at(0).nanoseconds);
}

}  // namespace
}  // namespace ucg
