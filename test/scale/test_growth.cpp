// How auto's forecast grows with the job, and whether the schedules bear it out. test_ucg_sim.py
// holds the choices against a simulation.
#include <gtest/gtest.h>

#include <bit>
#include <deque>
#include <map>
#include <utility>

#include "algorithms/cost/machine.hpp"
#include "select/select.hpp"

namespace ucg {
namespace {

using enum Collective;

Layout cluster(std::uint32_t nodes, std::uint32_t per_node, Fabric fabric) {
  std::vector<Place> places(std::size_t{nodes} * per_node);
  for (Rank rank = 0; rank < places.size(); ++rank)
    places[rank] = {rank / per_node, static_cast<std::int32_t>(rank % per_node * 2 / per_node)};
  return Layout(places, 1, fabric);
}

// What all ranks' schedules do, in one pass over the whole of the data.
struct Traffic {
  std::uint32_t hops = 0;  // between nodes, in the longest chain of messages that await each other
  double bytes = 0;        // the most that any node sends, or receives
  double busy = 0;         // the most nanoseconds that any rank spends on messages between nodes
  double chain = 0;        // the most that a chain of them takes, each sent once the last is in
};

Traffic traffic_of(const Layout& layout, const Call& call, const Candidate& candidate) {
  struct Runner {
    Schedule schedule;
    std::size_t next = 0;
    std::uint32_t hops = 0;
    double busy = 0, chain = 0;
    std::map<Rank, std::deque<std::pair<std::uint32_t, double>>> inbox;
  };
  std::vector<Runner> runners;
  runners.reserve(layout.size());
  for (Rank rank = 0; rank < layout.size(); ++rank)
    runners.push_back(
        {build_schedule(*candidate.algorithm, {layout, rank, 0, false, candidate.parameters})});

  const Partition& nodes = layout.nodes();
  std::vector<double> sent(nodes.units());
  std::vector<double> received(nodes.units());
  Traffic traffic;
  const auto send = [&](Rank rank, const Step& step) {
    const Runner& me = runners[rank];
    auto& inbox = runners[step.peer].inbox[rank];
    if (nodes.unit_of(rank) == nodes.unit_of(step.peer)) {
      inbox.emplace_back(me.hops, me.chain);
      return;
    }
    const double bytes = double(step.left.count * call.bytes) / me.schedule.blocks;
    traffic.bytes = std::max({traffic.bytes, sent[nodes.unit_of(rank)] += bytes,
                              received[nodes.unit_of(step.peer)] += bytes});
    const Fixed one_end = machine::rdma.time_at_one_end(static_cast<std::uint64_t>(bytes));
    for (const Rank end : {rank, step.peer})
      traffic.busy = std::max(traffic.busy, runners[end].busy += double(one_end));
    inbox.emplace_back(me.hops + 1, me.chain + double(machine::rdma.latency + one_end));
  };
  const auto take_step = [&](Rank rank) {
    Runner& me = runners[rank];
    if (me.next == me.schedule.steps.size()) return false;
    const Step& step = me.schedule.steps[me.next];
    if (step.action == Action::send) {
      send(rank, step);
    } else if (!is_local(step.action)) {
      auto& messages = me.inbox[step.peer];
      if (messages.empty()) return false;
      me.hops = std::max(me.hops, messages.front().first);
      me.chain = std::max(me.chain, messages.front().second);
      traffic.chain = std::max(traffic.chain, me.chain);
      traffic.hops = std::max(traffic.hops, me.hops);
      messages.pop_front();
    }
    ++me.next;
    return true;
  };
  for (bool moved = true; std::exchange(moved, false);)
    for (Rank rank = 0; rank < layout.size(); ++rank)
      while (take_step(rank)) moved = true;
  return traffic;
}

double forecast(const Layout& layout, const Call& call) {
  return static_cast<double>(candidates({}, layout, call).at(0).nanoseconds);
}

Traffic chosen_traffic(const Layout& layout, const Call& call) {
  return traffic_of(layout, call, candidates({}, layout, call).at(0));
}

testing::Message describe(const Layout& layout, const Call& call) {
  return testing::Message() << traits_of(call.collective).name << " of " << call.bytes
                            << " bytes on " << layout.size() << " ranks, " << layout.nodes().units()
                            << " nodes";
}

// Each power of two and its neighbours, where algorithms change their shape.
std::vector<Layout> growing(std::uint32_t per_node, Fabric fabric, Rank most_ranks) {
  std::vector<Layout> layouts;
  for (std::uint32_t power = 4; power * per_node <= most_ranks; power *= 2)
    for (const std::uint32_t nodes : {power - 1, power, power + 1})
      layouts.push_back(cluster(nodes, per_node, fabric));
  return layouts;
}

// The forecast comes from an algorithm's formula, and the other time from its schedules alone. That
// is a lower bound, which a pipeline misses by the most.
void expect_near_schedules(const Layout& layout, const Call& call) {
  for (const Candidate& candidate : candidates({}, layout, call)) {
    const Traffic traffic = traffic_of(layout, call, candidate);
    const double time =
        std::max(traffic.chain, traffic.hops * double(machine::rdma.latency) + traffic.busy);
    const double ratio = static_cast<double>(candidate.nanoseconds) / time;
    EXPECT_TRUE(ratio > 0.99 && ratio < 2.5)
        << describe(layout, call) << ", by " << candidate.algorithm->name << ": " << ratio;
  }
}

TEST(Forecast, IsNearWhatTheSchedulesHopsAndBytesTake) {
  for (const std::uint32_t nodes : {9, 16, 23}) {
    const Layout layout = cluster(nodes, 1, Fabric::rdma);
    for (const Collective collective : all_collectives) {
      const Geometry geometry = traits_of(collective).geometry;
      if (geometry == Geometry::none || geometry == Geometry::private_counts)
        expect_near_schedules(layout, {collective});
      else
        for (const std::uint64_t bytes : {256U, 32U << 10U})
          expect_near_schedules(layout, {collective, bytes});
    }
  }
}

TEST(Growth, AShortCallTakesLogarithmicHopsAndALongOneNoMoreBytes) {
  for (const std::uint32_t per_node : {1, 6}) {
    for (const Layout& layout : growing(per_node, Fabric::rdma, 128)) {
      for (const Collective collective : {bcast, allreduce, reduce, scan}) {
        const Call short_call{collective, 8};
        EXPECT_LE(chosen_traffic(layout, short_call).hops, std::bit_width(layout.nodes().units()))
            << describe(layout, short_call);
        const Call long_call{collective, 128U << 20U};
        EXPECT_LE(chosen_traffic(layout, long_call).bytes, 2 * double(long_call.bytes))
            << describe(layout, long_call);
      }
    }
  }
}

void expect_steady(const std::vector<Layout>& layouts, const Call& call) {
  double last = forecast(layouts.front(), call);
  for (const Layout& layout : layouts) {
    const double time = forecast(layout, call);
    EXPECT_TRUE(time > last / 1.6 && time < last * 1.6)
        << describe(layout, call) << ": " << last << " ns, then " << time;
    last = time;
  }
}

TEST(Growth, HasNoCliffsFromOneNodeCountToTheNext) {
  for (const Fabric fabric : {Fabric::rdma, Fabric::tcp}) {
    for (const std::uint32_t per_node : {1, 24, 128}) {
      const std::vector<Layout> layouts = growing(per_node, fabric, 4096);
      for (const Collective collective : {bcast, allreduce, reduce})
        for (const std::uint64_t bytes : {8U, 512U, 32U << 10U, 2U << 20U, 128U << 20U})
          expect_steady(layouts, {collective, bytes});
    }
  }
}

TEST(Growth, ARadixMayBeAnyFactorOfTheNodeCount) {
  const auto time_on = [](std::uint32_t nodes) {
    return forecast(cluster(nodes, 1, Fabric::rdma), {allreduce, 8});
  };
  EXPECT_LE(time_on(15), time_on(16) * 1.01);
  EXPECT_LE(time_on(25), time_on(32));
}

TEST(Growth, ASecondNodeDoesNotRelieveTheMemoryOfTheFirst) {
  for (const Call call : {Call{allreduce, 4U << 20U}, Call{allgather, 4096}})
    EXPECT_GE(forecast(cluster(2, 128, Fabric::rdma), call),
              forecast(cluster(1, 128, Fabric::rdma), call) * 0.99);
}

}  // namespace
}  // namespace ucg
