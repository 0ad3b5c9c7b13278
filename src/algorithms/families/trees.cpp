// Bcast and Reduce along one tree, which may be grafted together from a tree in each node and one
// over the nodes' leaders.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {

void fan_in(Builder& builder, const Tree& tree, Partial& sum) {
  for (const Child& child : tree.children) builder.fold(child.rank, sum);
  if (!tree.parent) return;
  builder.send(*tree.parent, sum.value);
  builder.end_round();
}

void fan_out(Builder& builder, const Tree& tree, Range data) {
  if (tree.parent) builder.receive(*tree.parent, data);
  // The largest subtree has the longest way to go.
  for (std::size_t i = tree.children.size(); i-- > 0;) builder.send(tree.children[i].rank, data);
}

Cost fan_in_cost(const Level& level, std::uint32_t radix, Fixed bytes) {
  Cost cost;
  for (const auto [stride, values] : Digits(level.size, radix))
    cost += level.fan_in({.bytes = bytes, .peers = values - 1, .distance = stride, .folded = true});
  return cost;
}

Cost fan_out_cost(const Level& level, std::uint32_t radix, Fixed bytes) {
  Cost cost;
  for (const auto [stride, values] : Digits(level.size, radix))
    cost += level.fan_out({.bytes = bytes, .peers = values - 1, .distance = stride, .same = true});
  return cost;
}

std::uint32_t flat_fanin(const Degrees& degrees, std::uint32_t nodes) {
  return nodes > 1 ? degrees.inter_fanin : degrees.intra_fanin;
}

std::uint32_t flat_fanout(const Degrees& degrees, std::uint32_t nodes) {
  return nodes > 1 ? degrees.inter_fanout : degrees.intra_fanout;
}

namespace {

using TreeCost = Cost(const Level& level, std::uint32_t radix, Fixed bytes);

Tree node_tree(const Builder& builder, std::uint32_t inside, std::uint32_t across) {
  return graft(knomial_tree(builder.node(), inside), knomial_tree(builder.node_leaders(), across));
}

Tree tuned_tree(const Builder& builder) {
  return graft(tiered_tree(builder, builder.parameters().node_radix),
               knomial_tree(builder.node_leaders(), builder.parameters().radix));
}

void bcast(Builder& builder, const Tree& tree) { fan_out(builder, tree, builder.output()); }

void reduce(Builder& builder, const Tree& tree) {
  Partial sum = builder.partial();
  fan_in(builder, tree, sum);
  if (builder.is_root()) builder.settle(sum);
}

Forecast flat_forecast(const CostContext& context, TreeCost& cost, std::uint32_t radix) {
  return {cost(context.everyone, radix, context.bytes), context.segment};
}

Forecast node_bcast_forecast(const CostContext& context, std::uint32_t inside,
                             std::uint32_t across) {
  return {fan_out_cost(context.node_leaders, across, context.bytes) +
              fan_out_cost(context.node, inside, context.bytes),
          context.segment};
}

Forecast best_tuned_tree(const CostContext& context, TreeCost& cost) {
  const auto at = [&](const Level& level, auto radix) { return cost(level, radix, context.bytes); };
  const Tuned inside = context.best_tiered_radix(at);
  const Tuned across = context.best_radix(
      context.node_leaders, [&](auto radix) { return at(context.node_leaders, radix); });
  return {inside.cost + across.cost, context.segment, across.radix, inside.radix};
}

}  // namespace

extern const Recipe linear_bcast{
    [](Builder& builder) { bcast(builder, flat_tree(builder.everyone())); },
    [](const CostContext& context) {
      return Forecast{fan_out_cost(context.everyone, context.everyone.size, context.bytes)};
    }};

extern const Recipe binomial_bcast{
    [](Builder& builder) { bcast(builder, binomial_tree(builder.everyone())); },
    [](const CostContext& context) {
      // Segments only help where some rank passes the data on.
      return Forecast{fan_out_cost(context.everyone, 2, context.bytes),
                      context.everyone.size > 2 ? context.segment : 0};
    }};

extern const Recipe knomial_bcast{
    [](Builder& builder) {
      const auto radix = flat_fanout(builder.degrees(), builder.layout().nodes().units());
      bcast(builder, knomial_tree(builder.everyone(), radix));
    },
    [](const CostContext& context) {
      const auto radix = flat_fanout(context.degrees, context.node_leaders.size);
      return flat_forecast(context, fan_out_cost, radix);
    }};

extern const Recipe node_binomial_bcast{
    [](Builder& builder) { bcast(builder, node_tree(builder, 2, 2)); },
    [](const CostContext& context) { return node_bcast_forecast(context, 2, 2); }};

extern const Recipe node_knomial_bcast{
    [](Builder& builder) {
      bcast(builder,
            node_tree(builder, builder.degrees().intra_fanout, builder.degrees().inter_fanout));
    },
    [](const CostContext& context) {
      return node_bcast_forecast(context, context.degrees.intra_fanout,
                                 context.degrees.inter_fanout);
    }};

extern const Recipe node_knomial_binomial_bcast{
    [](Builder& builder) { bcast(builder, node_tree(builder, 2, builder.degrees().inter_fanout)); },
    [](const CostContext& context) {
      return node_bcast_forecast(context, 2, context.degrees.inter_fanout);
    }};

extern const Recipe node_aware_bcast{
    [](Builder& builder) { bcast(builder, tuned_tree(builder)); },
    [](const CostContext& context) { return best_tuned_tree(context, fan_out_cost); }};

extern const Recipe linear_reduce{
    [](Builder& builder) { reduce(builder, flat_tree(builder.everyone())); },
    [](const CostContext& context) {
      return flat_forecast(context, fan_in_cost, context.everyone.size);
    }};

// Pairing the first ranks gives recursive doubling's expression, at no cost in depth.
extern const Recipe binomial_reduce{
    [](Builder& builder) {
      const Core core = core_of(builder.everyone(), std::bit_floor(builder.size()));
      reduce(builder, graft(core.pair, binomial_tree(core.members)));
    },
    [](const CostContext& context) { return flat_forecast(context, fan_in_cost, 2); }};

extern const Recipe knomial_reduce{
    [](Builder& builder) {
      const auto radix = flat_fanin(builder.degrees(), builder.layout().nodes().units());
      reduce(builder, knomial_tree(builder.everyone(), radix));
    },
    [](const CostContext& context) {
      return flat_forecast(context, fan_in_cost,
                           flat_fanin(context.degrees, context.node_leaders.size));
    }};

extern const Recipe node_aware_reduce{
    [](Builder& builder) { reduce(builder, tuned_tree(builder)); },
    [](const CostContext& context) { return best_tuned_tree(context, fan_in_cost); }};

}  // namespace ucg
