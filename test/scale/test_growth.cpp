// How auto's forecast grows with the job. test_ucg_sim.py holds its choices against a simulation.
#include <gtest/gtest.h>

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

// Each power of two and its neighbours, where algorithms change their shape.
std::vector<Layout> growing(std::uint32_t per_node, Fabric fabric) {
  std::vector<Layout> layouts;
  for (std::uint32_t power = 4; power * per_node <= 4096; power *= 2)
    for (const std::uint32_t nodes : {power - 1, power, power + 1})
      layouts.push_back(cluster(nodes, per_node, fabric));
  return layouts;
}

double forecast(const Layout& layout, const Call& call) {
  return static_cast<double>(candidates({}, layout, call).at(0).nanoseconds);
}

void expect_steady(const std::vector<Layout>& layouts, const Call& call) {
  double last = forecast(layouts.front(), call);
  for (const Layout& layout : layouts) {
    const double time = forecast(layout, call);
    EXPECT_TRUE(time > last / 1.6 && time < last * 1.6)
        << traits_of(call.collective).name << " of " << call.bytes << " bytes on " << layout.size()
        << " ranks, " << layout.nodes().units() << " nodes: " << last << " ns, then " << time;
    last = time;
  }
}

TEST(Growth, HasNoCliffsFromOneNodeCountToTheNext) {
  for (const Fabric fabric : {Fabric::rdma, Fabric::tcp}) {
    for (const std::uint32_t per_node : {1, 24, 128}) {
      const std::vector<Layout> layouts = growing(per_node, fabric);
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
