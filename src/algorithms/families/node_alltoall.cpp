// Alltoalls that send fewer and longer messages between nodes.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

void exchange_shares(Builder& builder, const Subgroup& subgroup, Range source, Range target) {
  for (std::uint32_t step = 1; step < subgroup.size; ++step)
    builder.send(subgroup[subgroup.ahead(step)], source.share(subgroup.ahead(step), subgroup.size));
  builder.copy(target.share(subgroup.me, subgroup.size), source.share(subgroup.me, subgroup.size));
  for (std::uint32_t step = 1; step < subgroup.size; ++step)
    builder.receive(subgroup[subgroup.behind(step)],
                    target.share(subgroup.behind(step), subgroup.size));
  builder.end_round();
}

void transpose(Builder& builder, Range source, std::uint32_t rows, Range target) {
  const std::uint32_t columns = source.count / rows;
  for (std::uint32_t index = 0; index < source.count; ++index)
    builder.copy(target.block(index % columns * rows + index / columns), source.block(index));
}

// Two exchanges: across the nodes, each rank with those at the same place in theirs, and then
// inside each node. The network carries one message a node where it carried one a rank.
void alltoall(Builder& builder) {
  const Subgroup node = builder.node();
  const Subgroup lane = builder.everyone().subset(node.me, builder.size() / node.size, node.size);
  const Range arrived = builder.scratch(builder.size());
  const Range sorted = builder.scratch(builder.size());
  exchange_shares(builder, lane, builder.input(), arrived);
  transpose(builder, arrived, lane.size, sorted);
  exchange_shares(builder, node, sorted, arrived);
  transpose(builder, arrived, node.size, builder.output());
}

Forecast forecast(const CostModel& model) {
  const Level& node = model.node;
  const Level lane = model.lanes(node.size);
  const Fixed blocks = model.everyone.size;
  return {.cost = lane.exchange({node.size * model.bytes, lane.size - 1}) +
                  node.exchange({lane.size * model.bytes, node.size - 1}) +
                  2 * node.copy(blocks * model.bytes, blocks) + model.scratch(2 * blocks),
          .memory = model.whole_blocks(2 * blocks)};
}

// A leader has a row for each rank of its node, with a block for each rank of the group. To each
// other leader it sends the columns of that node, and it gets them back as rows of its own.
void exchange_among_leaders(Builder& builder, Range rows) {
  const Subgroup leaders = builder.node_leaders();
  const Partition& nodes = builder.layout().nodes();
  const std::uint32_t members = builder.node().size;
  const auto part_for = [&](Range all, Position node) {
    return all.slice(members * nodes.ranks_before(node),
                     members * (nodes.ranks_before(node + 1) - nodes.ranks_before(node)));
  };
  const Range columns = builder.scratch(rows.count);
  const Range arrived = builder.scratch(rows.count);
  transpose(builder, rows, members, columns);
  for (std::uint32_t step = 1; step < leaders.size; ++step)
    builder.send(leaders[leaders.ahead(step)], part_for(columns, leaders.ahead(step)));
  builder.copy(part_for(arrived, leaders.me), part_for(columns, leaders.me));
  for (std::uint32_t step = 1; step < leaders.size; ++step)
    builder.receive(leaders[leaders.behind(step)], part_for(arrived, leaders.behind(step)));
  for (Position node = 0; node < leaders.size; ++node)
    for (Position member = 0; member < members; ++member) {
      const Range row = part_for(arrived, node).share(member, members);
      builder.copy(rows.share(member, members).slice(nodes.ranks_before(node), row.count), row);
    }
}

// The network carries one message for each pair of nodes.
void alltoall_through_leaders(Builder& builder) {
  const Subgroup node = builder.node();
  if (node.me != node.root) {
    builder.send(node[node.root], builder.input());
    builder.receive(node[node.root], builder.output());
    return;
  }
  const Range rows = builder.scratch(node.size * builder.size());
  builder.copy(rows.share(0, node.size), builder.input());
  for (Position member = 1; member < node.size; ++member)
    builder.receive(node[member], rows.share(member, node.size));
  exchange_among_leaders(builder, rows);
  for (Position member = 1; member < node.size; ++member)
    builder.send(node[member], rows.share(member, node.size));
  builder.copy(builder.output(), rows.share(0, node.size));
}

Forecast leaders_forecast(const CostModel& model) {
  const Level& node = model.node;
  const Level& leaders = model.node_leaders;
  const Hop row{model.everyone.size * model.bytes, node.size - 1};
  const Fixed blocks = Fixed(node.size) * model.everyone.size;
  return {.cost = node.fan_in(row) + node.fan_out(row) +
                  leaders.exchange({Fixed(node.size) * node.size * model.bytes, leaders.size - 1}) +
                  2 * leaders.copy(blocks * model.bytes, blocks),
          // Each of three tables takes some 40 bytes of schedule for a block.
          .memory = model.whole_blocks(3 * blocks) + 128 * blocks};
}

}  // namespace

extern const Recipe node_aware_alltoall{alltoall, forecast};
extern const Recipe node_leaders_alltoall{alltoall_through_leaders, leaders_forecast};

}  // namespace ucg
