// Gather and Scatter along a tree: each edge carries the blocks of the subtree below it.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

Range blocks_of(const Child& child, const Tree& tree, Range held) {
  return held.slice(child.subtree.first - tree.subtree.first, child.subtree.count);
}

}  // namespace

void gather_up(Builder& plan, const Tree& tree, Range held) {
  for (const Child& child : tree.children) plan.receive(child.rank, blocks_of(child, tree, held));
  if (tree.parent) plan.send(*tree.parent, held);
}

void scatter_down(Builder& plan, const Tree& tree, Range held) {
  if (tree.parent) plan.receive(*tree.parent, held);
  for (std::size_t i = tree.children.size(); i-- > 0;)
    plan.send(tree.children[i].rank, blocks_of(tree.children[i], tree, held));
}

Cost subtree_blocks_cost(const Level& level, std::uint32_t radix, Fixed block) {
  Cost cost;
  for (const auto [stride, values] : Digits(level.size, radix)) {
    const Fixed blocks = std::min(stride * values, level.size) - stride;
    cost += level.fan_in(
        {.bytes = blocks * block / (values - 1), .peers = values - 1, .distance = stride});
  }
  return cost;
}

namespace {

// The root has a buffer for all blocks and a leaf one for its own; the others need scratch.
Range subtree_buffer(Builder& plan, const Tree& tree, Range all, Range own) {
  if (plan.is_root()) return all;
  return tree.children.empty() ? own : plan.scratch(tree.subtree.count, tree.subtree.first);
}

void gather(Builder& plan, const Tree& tree) {
  const Range held = subtree_buffer(plan, tree, plan.output(), plan.input());
  plan.copy(held.block(plan.rank() - tree.subtree.first), plan.input());
  gather_up(plan, tree, held);
}

void scatter(Builder& plan, const Tree& tree) {
  const Range held = subtree_buffer(plan, tree, plan.input(), plan.output());
  scatter_down(plan, tree, held);
  plan.copy(plan.output(), held.block(plan.rank() - tree.subtree.first));
}

// Restates a tree's subtrees in ranks, given the first rank at each position.
Tree in_ranks(Tree tree, const std::function<Rank(Position)>& first_rank) {
  const auto restate = [&](Span& span) {
    span = {first_rank(span.first), first_rank(span.first + span.count) - first_rank(span.first)};
  };
  restate(tree.subtree);
  for (Child& child : tree.children) restate(child.subtree);
  return tree;
}

Tree node_tree(const Builder& plan) {
  const Partition& nodes = plan.layout().nodes();
  const Team node = plan.node();
  return graft(in_ranks(knomial_tree(node, plan.parameters().node_radix),
                        [&](Position at) { return node[0] + at; }),
               in_ranks(knomial_tree(plan.node_leaders(), plan.parameters().radix),
                        [&](Position at) { return nodes.ranks_before(at); }));
}

// The ranks between the root and the leaves hold up to half of the blocks.
Cost relay_cost(const Scene& scene) {
  return scene.everyone.copy(scene.bytes) + scene.scratch(Fixed(scene.everyone.size) / 2);
}

Forecast flat_forecast(const Scene& scene, std::uint32_t radix) {
  const Cost cost = subtree_blocks_cost(scene.everyone, radix, scene.bytes);
  if (radix >= scene.everyone.size) return {cost};
  return {.cost = cost + relay_cost(scene), .memory = scene.whole_blocks(scene.everyone.size)};
}

Forecast linear_forecast(const Scene& scene) { return flat_forecast(scene, scene.everyone.size); }

Forecast binomial_forecast(const Scene& scene) { return flat_forecast(scene, 2); }

Forecast node_forecast(const Scene& scene) {
  const auto best_for = [&](const Level& level, Fixed block) {
    return scene.best_radix(level,
                            [&](auto radix) { return subtree_blocks_cost(level, radix, block); });
  };
  const Tuned inside = best_for(scene.node, scene.bytes);
  const Tuned across = best_for(scene.node_leaders, scene.node.size * scene.bytes);
  return {.cost = inside.cost + across.cost + relay_cost(scene),
          .radix = across.radix,
          .node_radix = inside.radix,
          .memory = scene.whole_blocks(scene.everyone.size)};
}

}  // namespace

extern const Recipe linear_gather{[](Builder& plan) { gather(plan, flat_tree(plan.everyone())); },
                                  linear_forecast};

extern const Recipe binomial_gather{
    [](Builder& plan) { gather(plan, binomial_tree(plan.everyone())); }, binomial_forecast};

extern const Recipe knomial_gather{
    [](Builder& plan) {
      const auto radix = flat_fanin(plan.degrees(), plan.layout().nodes().units());
      gather(plan, knomial_tree(plan.everyone(), radix));
    },
    [](const Scene& scene) {
      return flat_forecast(scene, flat_fanin(scene.degrees, scene.node_leaders.size));
    }};

extern const Recipe node_aware_gather{[](Builder& plan) { gather(plan, node_tree(plan)); },
                                      node_forecast};

extern const Recipe linear_scatter{[](Builder& plan) { scatter(plan, flat_tree(plan.everyone())); },
                                   linear_forecast};

extern const Recipe binomial_scatter{
    [](Builder& plan) { scatter(plan, binomial_tree(plan.everyone())); }, binomial_forecast};

extern const Recipe knomial_scatter{
    [](Builder& plan) {
      const auto radix = flat_fanout(plan.degrees(), plan.layout().nodes().units());
      scatter(plan, knomial_tree(plan.everyone(), radix));
    },
    [](const Scene& scene) {
      return flat_forecast(scene, flat_fanout(scene.degrees, scene.node_leaders.size));
    }};

extern const Recipe node_aware_scatter{[](Builder& plan) { scatter(plan, node_tree(plan)); },
                                       node_forecast};

}  // namespace ucg
