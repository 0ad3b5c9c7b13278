// Allreduce with several leaders a node, for vectors that one core cannot reduce or send fast
// enough. Each slice is reduced in the node, allreduced along its own lane across the nodes, and
// shared out in the node. A node with fewer ranks than slices gives a rank several.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// The member of each node whose share holds the slice.
Team lane_of(const Builder& plan, std::uint32_t slice, std::uint32_t slices) {
  const Partition& nodes = plan.layout().nodes();
  return {nodes.units(), nodes.unit_of(plan.rank()), 0, [&nodes, slice, slices](Position node) {
            const std::span<const Rank> members = nodes.members(node);
            return members[((slice + 1) * members.size() - 1) / slices];
          }};
}

using LaneAllreduce = void(Builder& plan, const Team& lane, Partial sum);

void allreduce(Builder& plan, std::uint32_t slice_blocks, LaneAllreduce& across) {
  const Team node = plan.node();
  const std::uint32_t slices = plan.parameters().leaders;
  plan.cut_into(slices * slice_blocks);

  Partial mine = plan.partial().share(node.me, node.size, slice_blocks);
  direct_reduce_scatter(plan, node, plan.input(), mine, slice_blocks);
  plan.end_round();
  const std::uint32_t first = mine.home.first / slice_blocks;
  const std::uint32_t count = mine.home.count / slice_blocks;
  for (std::uint32_t index = 0; index < count; ++index) {
    across(plan, lane_of(plan, first + index, slices), mine.share(index, count));
    plan.end_round();
  }
  direct_allgather(plan, node, mine.home, plan.output(), slice_blocks);
}

Cost node_cost(const Level& node, std::uint32_t leaders, double slice) {
  // Only the leaders' messages have data; spread it over all to keep the node's total.
  const double mean = slice * leaders / node.size;
  Cost cost = node.exchange({.bytes = mean, .peers = node.size - 1, .folded = true}) +
              node.exchange({.bytes = mean, .peers = node.size - 1, .same = true});
  cost.path = std::max(cost.path, fan_in_cost(node, node.size, slice).path +
                                      fan_out_cost(node, node.size, slice).path);
  return cost;
}

using LaneCost = Cost(const Level& lane, double slice);

Forecast forecast(const Scene& scene, LaneCost& across, std::uint64_t segment) {
  const auto leaders_for = [&](std::uint32_t radix) { return std::min(radix, scene.node.size); };
  const Tuned best = scene.best_radix(scene.node, [&](std::uint32_t radix) {
    const std::uint32_t leaders = leaders_for(radix);
    const std::uint32_t turns = (leaders - 1) / scene.last_node_size + 1;
    const double slice = scene.part(leaders);
    return node_cost(scene.node, leaders, slice) + turns * across(scene.lanes(leaders), slice);
  });
  return {.cost = best.cost, .segment = segment, .leaders = leaders_for(best.radix)};
}

void doubling(Builder& plan, const Team& lane, Partial sum) {
  multiplying_allreduce_on(plan, lane, 2, sum);
}

Cost doubling_cost(const Level& lane, double slice) { return multiplying_cost(lane, 2, slice); }

Cost ring_cost(const Level& lane, double slice) {
  return ring_allreduce_cost(lane, slice / lane.size);
}

}  // namespace

extern const Recipe multileader_doubling{
    [](Builder& plan) { allreduce(plan, 1, doubling); },
    [](const Scene& scene) { return forecast(scene, doubling_cost, scene.segment); }};

extern const Recipe multileader_rabenseifner{
    [](Builder& plan) {
      allreduce(plan, std::bit_floor(plan.layout().nodes().units()), rabenseifner_allreduce_on);
    },
    [](const Scene& scene) {
      return forecast(scene, rabenseifner_cost, scene.segment_among(scene.node_leaders.size));
    }};

extern const Recipe multileader_ring{
    [](Builder& plan) { allreduce(plan, plan.layout().nodes().units(), ring_allreduce_on); },
    [](const Scene& scene) { return forecast(scene, ring_cost, scene.segment); }};

}  // namespace ucg
