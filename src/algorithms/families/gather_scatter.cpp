// Gather and Scatter along a tree: each edge carries the blocks of the subtree below it.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

Range blocks_of(const Child& child, const Tree& tree, Range held) {
  return held.slice(child.subtree.first - tree.subtree.first, child.subtree.count);
}

}  // namespace

void gather_up(Builder& builder, const Tree& tree, Range held) {
  for (const Child& child : tree.children)
    builder.receive(child.rank, blocks_of(child, tree, held));
  if (tree.parent) builder.send(*tree.parent, held);
}

void scatter_down(Builder& builder, const Tree& tree, Range held) {
  if (tree.parent) builder.receive(*tree.parent, held);
  for (std::size_t i = tree.children.size(); i-- > 0;)
    builder.send(tree.children[i].rank, blocks_of(tree.children[i], tree, held));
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
Range subtree_buffer(Builder& builder, const Tree& tree, Range all, Range own) {
  if (builder.is_root()) return all;
  return tree.children.empty() ? own : builder.scratch(tree.subtree.count, tree.subtree.first);
}

void gather(Builder& builder, const Tree& tree) {
  const Range held = subtree_buffer(builder, tree, builder.output(), builder.input());
  builder.copy(held.block(builder.rank() - tree.subtree.first), builder.input());
  gather_up(builder, tree, held);
}

void scatter(Builder& builder, const Tree& tree) {
  const Range held = subtree_buffer(builder, tree, builder.input(), builder.output());
  scatter_down(builder, tree, held);
  builder.copy(builder.output(), held.block(builder.rank() - tree.subtree.first));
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

Tree node_tree(const Builder& builder, std::uint32_t node_radix) {
  const Partition& nodes = builder.layout().nodes();
  const Subgroup node = builder.node();
  return graft(in_ranks(knomial_tree(node, node_radix), [&](Position at) { return node[0] + at; }),
               in_ranks(knomial_tree(builder.node_leaders(), builder.parameters().radix),
                        [&](Position at) { return nodes.ranks_before(at); }));
}

// The ranks between the root and the leaves hold up to half of the blocks.
Cost relay_cost(const CostModel& model) {
  return model.everyone.copy(model.bytes) + model.scratch(Fixed(model.everyone.size) / 2);
}

Forecast flat_forecast(const CostModel& model, std::uint32_t radix) {
  const Cost cost = subtree_blocks_cost(model.everyone, radix, model.bytes);
  if (radix >= model.everyone.size) return {cost};
  return {.cost = cost + relay_cost(model), .memory = model.whole_blocks(model.everyone.size)};
}

Forecast linear_forecast(const CostModel& model) {
  return flat_forecast(model, model.everyone.size);
}

Forecast binomial_forecast(const CostModel& model) { return flat_forecast(model, 2); }

Forecast node_forecast(const CostModel& model) {
  const auto best_for = [&](const Level& level, Fixed block) {
    return model.best_radix(level,
                            [&](auto radix) { return subtree_blocks_cost(level, radix, block); });
  };
  const Tuned inside = best_for(model.node, model.bytes);
  const Tuned across = best_for(model.node_leaders, model.node.size * model.bytes);
  return {.cost = inside.cost + across.cost + relay_cost(model),
          .radix = across.radix,
          .node_radix = inside.radix,
          .memory = model.whole_blocks(model.everyone.size)};
}

}  // namespace

// The fewest messages, where blocks are so short that their bytes do not count.
extern const Recipe knomial_reduce_scatter{
    [](Builder& builder) {
      const Tree tree = knomial_tree(builder.everyone(), builder.parameters().radix);
      const Range all = builder.input();
      Partial sum{all, builder.in_place() ? all : builder.scratch_like(all)};
      fan_in(builder, tree, sum);
      if (!tree.parent) builder.settle(sum);
      const Range held = sum.home.slice(tree.subtree.first, tree.subtree.count);
      scatter_down(builder, tree, held);
      builder.copy(builder.output(), sum.home.block(builder.rank()));
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      const Tuned best = model.best_radix(all, [&](std::uint32_t radix) {
        return fan_in_cost(all, radix, all.size * model.bytes) +
               subtree_blocks_cost(all, radix, model.bytes);
      });
      return Forecast{.cost = best.cost + all.copy(model.bytes) + model.scratch(all.size),
                      .radix = best.radix,
                      .memory = model.whole_blocks(Fixed(3) * all.size)};
    }};

extern const Recipe linear_gather{
    [](Builder& builder) { gather(builder, flat_tree(builder.everyone())); }, linear_forecast};

extern const Recipe binomial_gather{
    [](Builder& builder) { gather(builder, binomial_tree(builder.everyone())); },
    binomial_forecast};

extern const Recipe knomial_gather{
    [](Builder& builder) {
      const auto radix = flat_fanin(builder.degrees(), builder.layout().nodes().units());
      gather(builder, knomial_tree(builder.everyone(), radix));
    },
    [](const CostModel& model) {
      return flat_forecast(model, flat_fanin(model.degrees, model.node_leaders.size));
    }};

extern const Recipe node_aware_gather{
    [](Builder& builder) { gather(builder, node_tree(builder, builder.parameters().node_radix)); },
    node_forecast};

extern const Recipe linear_scatter{
    [](Builder& builder) { scatter(builder, flat_tree(builder.everyone())); },
    [](const CostModel& model) {
      return Forecast{linear_forecast(model).cost + model.cold_root()};
    }};

extern const Recipe binomial_scatter{
    [](Builder& builder) { scatter(builder, binomial_tree(builder.everyone())); },
    binomial_forecast};

extern const Recipe knomial_scatter{
    [](Builder& builder) {
      const auto radix = flat_fanout(builder.degrees(), builder.layout().nodes().units());
      scatter(builder, knomial_tree(builder.everyone(), radix));
    },
    [](const CostModel& model) {
      return flat_forecast(model, flat_fanout(model.degrees, model.node_leaders.size));
    }};

extern const Recipe node_aware_scatter{
    [](Builder& builder) {
      scatter(builder,
              node_tree(builder, fanout_in_node(builder, builder.parameters().node_radix)));
    },
    node_forecast};

}  // namespace ucg
