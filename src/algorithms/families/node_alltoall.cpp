// Alltoall in two exchanges: across the nodes, each rank with those at the same place in theirs,
// and then inside each node. The network carries one message a node where it carried one a rank.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

void exchange_shares(Builder& plan, const Team& team, Range source, Range target) {
  for (std::uint32_t step = 1; step < team.size; ++step)
    plan.send(team[team.ahead(step)], source.share(team.ahead(step), team.size));
  plan.copy(target.share(team.me, team.size), source.share(team.me, team.size));
  for (std::uint32_t step = 1; step < team.size; ++step)
    plan.receive(team[team.behind(step)], target.share(team.behind(step), team.size));
  plan.end_round();
}

void transpose(Builder& plan, Range source, std::uint32_t rows, Range target) {
  const std::uint32_t columns = source.count / rows;
  for (std::uint32_t index = 0; index < source.count; ++index)
    plan.copy(target.block(index % columns * rows + index / columns), source.block(index));
}

void alltoall(Builder& plan) {
  const Team node = plan.node();
  const Team lane = plan.everyone().subteam(node.me, plan.size() / node.size, node.size);
  const Range arrived = plan.scratch(plan.size());
  const Range sorted = plan.scratch(plan.size());
  exchange_shares(plan, lane, plan.input(), arrived);
  transpose(plan, arrived, lane.size, sorted);
  exchange_shares(plan, node, sorted, arrived);
  transpose(plan, arrived, node.size, plan.output());
}

Forecast forecast(const Scene& scene) {
  const Level& node = scene.node;
  const Level lane = scene.lanes(node.size);
  const Fixed blocks = scene.everyone.size;
  return {.cost = lane.exchange({node.size * scene.bytes, lane.size - 1}) +
                  node.exchange({lane.size * scene.bytes, node.size - 1}) +
                  2 * node.copy(blocks * scene.bytes, blocks) + scene.scratch(2 * blocks),
          .memory = scene.whole_blocks(2 * blocks)};
}

}  // namespace

extern const Recipe node_aware_alltoall{alltoall, forecast};

}  // namespace ucg
