// What `auto` does where the links between nodes are the limit.
#include <gtest/gtest.h>

#include <bit>
#include <deque>
#include <map>
#include <utility>

#include "select/select.hpp"
#include "topo/locality.hpp"

namespace ucg {
namespace {

using enum Collective;

constexpr Wire ten_gigabits{5000, 1250};

Layout hosts(std::uint32_t nodes, std::uint32_t per_node, std::uint32_t oversubscription = 1,
             Wire wire = ten_gigabits) {
  std::vector<Place> places(std::size_t{nodes} * per_node);
  for (Rank rank = 0; rank < places.size(); ++rank) places[rank] = {rank / per_node, 0};
  return Layout(places, oversubscription, Fabric::tcp, wire);
}

std::vector<Schedule> schedules_of(const Algorithm& algorithm, const Parameters& parameters,
                                   const Layout& layout) {
  std::vector<Schedule> all;
  all.reserve(layout.size());
  for (Rank rank = 0; rank < layout.size(); ++rank)
    all.push_back(build_schedule(algorithm, {layout, rank, 0, false, parameters}));
  return all;
}

// The most times that the vector enters or leaves any node.
double crossings(const Layout& layout, const Call& call) {
  const Choice choice = choose({}, {}, layout, call);
  const Partition& nodes = layout.nodes();
  std::vector<double> sent(nodes.units());
  std::vector<double> received(nodes.units());
  for (Rank rank = 0;
       const Schedule& schedule : schedules_of(*choice.algorithm, choice.parameters, layout)) {
    const std::uint32_t node = nodes.unit_of(rank++);
    for (const Step& step : schedule.steps) {
      if (step.action != Action::send || nodes.unit_of(step.peer) == node) continue;
      sent[node] += double(step.left.count) / schedule.blocks;
      received[nodes.unit_of(step.peer)] += double(step.left.count) / schedule.blocks;
    }
  }
  return std::max(std::ranges::max(sent), std::ranges::max(received));
}

TEST(Wire, ALongVectorCrossesEachLinkAsSeldomAsItMustHoweverBusyTheCpus) {
  for (const std::uint32_t nodes : {3, 5, 8, 33})
    for (const std::uint32_t per_node : {1, 4})
      for (const std::uint32_t oversubscription : {1, 3, 8})
        for (const Collective collective : {bcast, reduce, allreduce})
          EXPECT_LT(
              crossings(hosts(nodes, per_node, oversubscription), {collective, 16U << 20U, 8}),
              collective == allreduce ? 2.01 : 1.01)
              << traits_of(collective).name << " on " << nodes << 'x' << per_node << ", "
              << oversubscription << " a CPU";
}

// Until all have all, if a round takes one unit of time and ends once its message is in.
std::uint32_t rounds_taken(const std::vector<Schedule>& schedules) {
  struct Runner {
    std::size_t round = 0;
    bool has_sent = false;
    std::uint32_t time = 0;
    std::map<Rank, std::deque<std::uint32_t>> inbox;
  };
  std::vector<Runner> runners(schedules.size());
  const auto take_round = [&](Rank rank) {
    Runner& me = runners[rank];
    if (me.round == schedules[rank].rounds.size()) return false;
    const auto [first, first_other, end] = schedules[rank].rounds[me.round];
    EXPECT_TRUE(first_other - first <= 1 && end - first_other <= 1);
    const std::vector<Step>& steps = schedules[rank].steps;
    const bool is_new = !std::exchange(me.has_sent, true);
    if (is_new && first < first_other)
      runners[steps[first].peer].inbox[rank].push_back(me.time + 1);
    std::uint32_t arrival = 0;
    if (first_other < end) {
      std::deque<std::uint32_t>& messages = me.inbox[steps[first_other].peer];
      if (messages.empty()) return is_new;
      arrival = messages.front();
      messages.pop_front();
    }
    me.time = std::max(me.time + 1, arrival);
    me.has_sent = false;
    ++me.round;
    return true;
  };
  for (bool moved = true; std::exchange(moved, false);)
    for (Rank rank = 0; rank < runners.size(); ++rank) moved |= take_round(rank);
  return std::ranges::max(runners, {}, &Runner::time).time;
}

TEST(Wire, TheCirculantBcastTakesTheFewestRounds) {
  for (const Rank ranks : {2, 3, 5, 8, 17, 100})
    for (const std::uint32_t blocks : {1, 2, 7, 32})
      EXPECT_EQ(rounds_taken(schedules_of(*find_algorithm(bcast, "circulant"), {.blocks = blocks},
                                          hosts(ranks, 1))),
                blocks - 1 + std::bit_width(ranks - 1))
          << ranks << " ranks, " << blocks << " blocks";
}

TEST(Wire, SeveralSegmentsAreInFlightBetweenNodesAlone) {
  const Call call{allreduce, 64U << 20U, 8};
  EXPECT_GT(choose({}, {}, hosts(4, 2), call).segments_in_flight, 1U);
  EXPECT_EQ(choose({}, {}, hosts(1, 8), call).segments_in_flight, 1U);
}

TEST(Wire, APassToManyPeersAtOnceIsShortOnASlowLinkAlone) {
  const auto segment = [](Collective collective, const char* name, const Layout& layout) {
    return choose({}, Preference{find_algorithm(collective, name)}, layout,
                  {collective, 16U << 20U, 8})
        .segment;
  };
  for (const auto& [collective, name] : {std::pair(alltoall, "linear"),
                                         {allgather, "linear"},
                                         {reduce_scatter_block, "linear"},
                                         {allreduce, "direct"},
                                         {reduce, "direct"}}) {
    EXPECT_EQ(segment(collective, name, hosts(2, 1)), 256U << 10U);
    EXPECT_EQ(segment(collective, name, hosts(8, 1)), 61U << 10U);
    EXPECT_EQ(segment(collective, name, hosts(64, 4)), (61U << 10U) / 2);
    EXPECT_EQ(segment(collective, name, hosts(8, 1, 1, {5000, 12'500})), 512U << 10U);
  }
}

TEST(Wire, ALongBcastOnSixteenNodesKeepsToFixedPeers) {
  for (const std::uint32_t oversubscription : {1, 8})
    EXPECT_EQ(choose({}, {}, hosts(16, 1, oversubscription), {bcast, 4U << 20U}).algorithm->name,
              "chain");
}

TEST(Wire, AMeasuredRateOutranksTheNominalOne) {
  Policy slow;
  slow.calibration.at(std::ranges::find(constants, "link_byte_ps", &Constant::name) -
                      constants.begin()) = 40'000;
  constexpr std::uint64_t bytes = 64U << 20U;
  EXPECT_NEAR(double(choose(slow, {}, hosts(5, 1), {bcast, bytes}).nanoseconds) / (40 * bytes), 1.1,
              0.1);
}

TEST(Wire, IsTheSlowestOfTheHostsAndNoneOnOne) {
  const auto rate_of = [](std::initializer_list<Locality> processes) {
    return wire_of(processes).megabytes_a_second;
  };
  EXPECT_EQ(rate_of({{.host = 1, .wire = {1, 5000}}, {.host = 2, .wire = {1, 125}}}), 125U);
  EXPECT_EQ(rate_of({{.host = 1, .wire = {1, 5000}}, {.host = 2}}), 5000U);
  EXPECT_EQ(rate_of({{.host = 1}, {.host = 2}}), ten_gigabits.megabytes_a_second);
  EXPECT_EQ(rate_of({{.host = 1, .wire = {1, 125}}, {.host = 1, .wire = {1, 125}}}), 0U);
}

}  // namespace
}  // namespace ucg
