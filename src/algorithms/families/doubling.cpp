// Allgather by recursive doubling, and van de Geijn's Bcast, which is a scatter and that allgather.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// The blocks of the `width` aligned members around one.
Range group_blocks(Range data, Position member, std::uint32_t width) {
  return data.slice(member - member % width, width);
}

void allgather(Builder& builder) {
  const Range data = builder.output();
  builder.copy(data.block(builder.rank()), builder.input());
  for (std::uint32_t width = 1; width < builder.size(); width *= 2) {
    const Rank partner = builder.rank() ^ width;
    builder.send(partner, group_blocks(data, builder.rank(), width));
    builder.receive(partner, group_blocks(data, partner, width));
  }
}

// `data` has a block for each member, and the members are a power of two.
void scatter_allgather(Builder& builder, const Subgroup& subgroup, Range data) {
  const Tree tree = binomial_tree(subgroup);
  scatter_down(builder, tree, data.slice(tree.subtree.first, tree.subtree.count));
  builder.end_round();
  for (std::uint32_t width = 1; width < subgroup.size; width *= 2) {
    // The scatter went through the leader of each group, which so lacks none of its blocks.
    const Position leader = subgroup.leader_of(subgroup.me - subgroup.me % (2 * width), 2 * width);
    const Position partner = subgroup.me ^ width;
    if (partner != leader) builder.send(subgroup[partner], group_blocks(data, subgroup.me, width));
    if (subgroup.me != leader)
      builder.receive(subgroup[partner], group_blocks(data, partner, width));
  }
}

void bcast(Builder& builder, const Subgroup& subgroup) {
  builder.cut_into(std::bit_floor(subgroup.size));
  if (!subgroup.includes_me()) return;
  const Core core = core_of(subgroup, std::bit_floor(subgroup.size));
  if (core.members.includes_me()) scatter_allgather(builder, core.members, builder.output());
  fan_out(builder, core.pair, builder.output());
}

Cost doubling_cost(const Level& level, Fixed block) {
  Cost cost;
  for (std::uint32_t width = 1; 2 * width <= level.size; width *= 2)
    cost += level.exchange({.bytes = width * block, .distance = width});
  return cost;
}

Cost bcast_cost(const CostModel& model, const Level& level) {
  const Cost cost = subtree_blocks_cost(level, 2, model.part(level.size)) +
                    doubling_cost(level, model.part(std::bit_floor(level.size)));
  return std::has_single_bit(level.size) ? cost : cost + level.fan_out({model.bytes});
}

}  // namespace

extern const Recipe doubling_allgather{
    allgather, [](const CostModel& model) {
      return Forecast{model.everyone.copy(model.bytes) +
                      doubling_cost(model.everyone, model.bytes)};
    }};

extern const Recipe scatter_allgather_bcast{
    [](Builder& builder) { bcast(builder, builder.everyone()); },
    [](const CostModel& model) { return Forecast{bcast_cost(model, model.everyone)}; }};

extern const Recipe node_scatter_allgather_bcast{
    [](Builder& builder) {
      bcast(builder, builder.node_leaders());
      fan_out(builder, flat_tree(builder.node()), builder.output());
    },
    [](const CostModel& model) {
      return Forecast{bcast_cost(model, model.node_leaders) +
                      fan_out_cost(model.node, model.node.size, model.bytes)};
    }};

}  // namespace ucg
