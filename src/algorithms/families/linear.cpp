// Direct exchanges, in which every member talks to every other in one round. They have the fewest
// dependent steps, and keep every rank of a node at work on a share of its own.
#include "algorithms/families/phases.hpp"

namespace ucg {

void direct_reduce_scatter(Builder& plan, const Team& team, Range data, Partial& share,
                           std::uint32_t grain) {
  for (std::uint32_t step = 1; step < team.size; ++step)
    plan.send(team[team.ahead(step)], data.share(team.ahead(step), team.size, grain));
  fan_in(plan, flat_tree(team.rooted_at(team.me)), share);
}

void direct_allgather(Builder& plan, const Team& team, Range share, Range data,
                      std::uint32_t grain) {
  for (std::uint32_t step = 1; step < team.size; ++step) plan.send(team[team.ahead(step)], share);
  plan.copy(data.share(team.me, team.size, grain), share);
  for (std::uint32_t step = 1; step < team.size; ++step)
    plan.receive(team[team.behind(step)], data.share(team.behind(step), team.size, grain));
}

namespace {

// The vector has a block for each rank.
Partial reduce_own_block(Builder& plan, Partial sum) {
  Partial mine = sum.block(plan.rank());
  direct_reduce_scatter(plan, plan.everyone(), sum.value, mine);
  return mine;
}

Cost reduce_scatter_cost(const Level& level, Fixed block) {
  return level.exchange({.bytes = block, .peers = level.size - 1, .folded = true});
}

Cost allgather_cost(const Level& level, Fixed block) {
  return level.exchange({.bytes = block, .peers = level.size - 1, .same = true});
}

}  // namespace

extern const Recipe linear_reduce_scatter{
    [](Builder& plan) {
      Partial mine{plan.input().block(plan.rank()), plan.output()};
      direct_reduce_scatter(plan, plan.everyone(), plan.input(), mine);
      plan.settle(mine);
    },
    [](const Scene& scene) {
      return Forecast{reduce_scatter_cost(scene.everyone, scene.bytes), scene.segment};
    }};

extern const Recipe linear_allgather{
    [](Builder& plan) { direct_allgather(plan, plan.everyone(), plan.input(), plan.output()); },
    [](const Scene& scene) {
      return Forecast{allgather_cost(scene.everyone, scene.bytes) +
                      scene.everyone.copy(scene.bytes)};
    }};

extern const Recipe direct_allreduce{
    [](Builder& plan) {
      plan.cut_into(plan.size());
      const Partial mine = reduce_own_block(plan, plan.partial());
      direct_allgather(plan, plan.everyone(), mine.value, plan.output());
    },
    [](const Scene& scene) {
      const Level& all = scene.everyone;
      const Fixed block = scene.part(all.size);
      return Forecast{reduce_scatter_cost(all, block) + allgather_cost(all, block), scene.segment};
    }};

extern const Recipe direct_reduce{
    [](Builder& plan) {
      plan.cut_into(plan.size());
      const Partial sum = plan.partial();
      const Partial mine = reduce_own_block(plan, sum);
      plan.settle(mine);
      plan.end_round();
      const Tree tree = flat_tree(plan.everyone());
      gather_up(plan, tree, tree.parent ? mine.home : sum.home);
    },
    [](const Scene& scene) {
      const Level& all = scene.everyone;
      const Fixed block = scene.part(all.size);
      return Forecast{reduce_scatter_cost(all, block) + subtree_blocks_cost(all, all.size, block),
                      scene.segment};
    }};

}  // namespace ucg
