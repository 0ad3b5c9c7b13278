// Allgather by recursive doubling, and van de Geijn's Bcast, which is a scatter and that allgather.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// The blocks of the `width` aligned members around one.
Range group_blocks(Range data, Position member, std::uint32_t width) {
  return data.slice(member - member % width, width);
}

void allgather(Builder& plan) {
  const Range data = plan.output();
  plan.copy(data.block(plan.rank()), plan.input());
  for (std::uint32_t width = 1; width < plan.size(); width *= 2) {
    const Rank partner = plan.rank() ^ width;
    plan.send(partner, group_blocks(data, plan.rank(), width));
    plan.receive(partner, group_blocks(data, partner, width));
  }
}

// `data` has a block for each member, and the members are a power of two.
void scatter_allgather(Builder& plan, const Team& team, Range data) {
  const Tree tree = binomial_tree(team);
  scatter_down(plan, tree, data.slice(tree.subtree.first, tree.subtree.count));
  plan.end_round();
  for (std::uint32_t width = 1; width < team.size; width *= 2) {
    // The scatter went through the leader of each group, which so lacks none of its blocks.
    const Position leader = team.leader_of(team.me - team.me % (2 * width), 2 * width);
    const Position partner = team.me ^ width;
    if (partner != leader) plan.send(team[partner], group_blocks(data, team.me, width));
    if (team.me != leader) plan.receive(team[partner], group_blocks(data, partner, width));
  }
}

void bcast(Builder& plan, const Team& team) {
  plan.cut_into(std::bit_floor(team.size));
  if (!team.includes_me()) return;
  const Core core = core_of(team, std::bit_floor(team.size));
  if (core.members.includes_me()) scatter_allgather(plan, core.members, plan.output());
  fan_out(plan, core.pair, plan.output());
}

Cost doubling_cost(const Level& level, Fixed block) {
  Cost cost;
  for (std::uint32_t width = 1; 2 * width <= level.size; width *= 2)
    cost += level.exchange({.bytes = width * block, .distance = width});
  return cost;
}

Cost bcast_cost(const Scene& scene, const Level& level) {
  const Cost cost = subtree_blocks_cost(level, 2, scene.part(level.size)) +
                    doubling_cost(level, scene.part(std::bit_floor(level.size)));
  return std::has_single_bit(level.size) ? cost : cost + level.fan_out({scene.bytes});
}

}  // namespace

extern const Recipe doubling_allgather{
    allgather, [](const Scene& scene) {
      return Forecast{scene.everyone.copy(scene.bytes) +
                      doubling_cost(scene.everyone, scene.bytes)};
    }};

extern const Recipe scatter_allgather_bcast{
    [](Builder& plan) { bcast(plan, plan.everyone()); },
    [](const Scene& scene) { return Forecast{bcast_cost(scene, scene.everyone)}; }};

extern const Recipe node_scatter_allgather_bcast{
    [](Builder& plan) {
      bcast(plan, plan.node_leaders());
      fan_out(plan, flat_tree(plan.node()), plan.output());
    },
    [](const Scene& scene) {
      return Forecast{bcast_cost(scene, scene.node_leaders) +
                      fan_out_cost(scene.node, scene.node.size, scene.bytes)};
    }};

}  // namespace ucg
