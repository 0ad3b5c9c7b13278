// Alltoall in two exchanges: across the nodes, each rank with those at the same place in theirs,
// and then inside each node. The network carries one message a node where it carried one a rank.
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

}  // namespace

extern const Recipe node_aware_alltoall{alltoall, forecast};

}  // namespace ucg
