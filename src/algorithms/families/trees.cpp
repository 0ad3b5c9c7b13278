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

Tree tuned_tree(const Builder& builder, std::uint32_t node_radix) {
  const Parameters& parameters = builder.parameters();
  return graft(
      parameters.rounds_once ? flat_tree(builder.node()) : tiered_tree(builder, node_radix),
      knomial_tree(builder.node_leaders(), parameters.radix));
}

void bcast(Builder& builder, const Tree& tree) { fan_out(builder, tree, builder.output()); }

void reduce(Builder& builder, const Tree& tree) {
  Partial sum = builder.partial();
  fan_in(builder, tree, sum);
  if (builder.is_root()) builder.settle(sum);
}

Forecast flat_forecast(const CostModel& model, TreeCost& cost, std::uint32_t radix) {
  return {cost(model.everyone, radix, model.bytes), model.segment};
}

Forecast node_bcast_forecast(const CostModel& model, std::uint32_t inside, std::uint32_t across) {
  return {fan_out_cost(model.node_leaders, across, model.bytes) +
              fan_out_cost(model.node, inside, model.bytes),
          model.segment};
}

Forecast best_tuned_tree(const CostModel& model, TreeCost& cost) {
  const auto at = [&](const Level& level, auto radix) { return cost(level, radix, model.bytes); };
  const Tuned inside =
      model.rounds_once ? Tuned{2, at(model.node, model.node.size)} : model.best_tiered_radix(at);
  const Tuned across = model.best_radix(model.node_leaders,
                                        [&](auto radix) { return at(model.node_leaders, radix); });
  return {inside.cost + across.cost, model.segment, across.radix, inside.radix};
}

}  // namespace

extern const Recipe linear_bcast{
    [](Builder& builder) { bcast(builder, flat_tree(builder.everyone())); },
    [](const CostModel& model) {
      return Forecast{fan_out_cost(model.everyone, model.everyone.size, model.bytes) +
                      model.cold_root()};
    }};

extern const Recipe binomial_bcast{
    [](Builder& builder) { bcast(builder, binomial_tree(builder.everyone())); },
    [](const CostModel& model) {
      // Segments only help where some rank passes the data on.
      return Forecast{fan_out_cost(model.everyone, 2, model.bytes),
                      model.everyone.size > 2 ? model.segment : 0};
    }};

extern const Recipe knomial_bcast{
    [](Builder& builder) {
      const auto radix = flat_fanout(builder.degrees(), builder.layout().nodes().units());
      bcast(builder, knomial_tree(builder.everyone(), radix));
    },
    [](const CostModel& model) {
      const auto radix = flat_fanout(model.degrees, model.node_leaders.size);
      return flat_forecast(model, fan_out_cost, radix);
    }};

extern const Recipe node_binomial_bcast{
    [](Builder& builder) { bcast(builder, node_tree(builder, 2, 2)); },
    [](const CostModel& model) { return node_bcast_forecast(model, 2, 2); }};

extern const Recipe node_knomial_bcast{
    [](Builder& builder) {
      bcast(builder,
            node_tree(builder, builder.degrees().intra_fanout, builder.degrees().inter_fanout));
    },
    [](const CostModel& model) {
      return node_bcast_forecast(model, model.degrees.intra_fanout, model.degrees.inter_fanout);
    }};

extern const Recipe node_knomial_binomial_bcast{
    [](Builder& builder) { bcast(builder, node_tree(builder, 2, builder.degrees().inter_fanout)); },
    [](const CostModel& model) {
      return node_bcast_forecast(model, 2, model.degrees.inter_fanout);
    }};

extern const Recipe node_aware_bcast{
    [](Builder& builder) {
      bcast(builder, tuned_tree(builder, fanout_in_node(builder, builder.parameters().node_radix)));
    },
    [](const CostModel& model) { return best_tuned_tree(model, fan_out_cost); }};

extern const Recipe linear_reduce{
    [](Builder& builder) { reduce(builder, flat_tree(builder.everyone())); },
    [](const CostModel& model) { return flat_forecast(model, fan_in_cost, model.everyone.size); }};

// Pairing the first ranks gives recursive doubling's expression, at no cost in depth.
extern const Recipe binomial_reduce{
    [](Builder& builder) {
      const Core core = core_of(builder.everyone(), std::bit_floor(builder.size()));
      reduce(builder, graft(core.pair, binomial_tree(core.members)));
    },
    [](const CostModel& model) { return flat_forecast(model, fan_in_cost, 2); }};

extern const Recipe knomial_reduce{
    [](Builder& builder) {
      const auto radix = flat_fanin(builder.degrees(), builder.layout().nodes().units());
      reduce(builder, knomial_tree(builder.everyone(), radix));
    },
    [](const CostModel& model) {
      return flat_forecast(model, fan_in_cost, flat_fanin(model.degrees, model.node_leaders.size));
    }};

extern const Recipe node_aware_reduce{
    [](Builder& builder) { reduce(builder, tuned_tree(builder, builder.parameters().node_radix)); },
    [](const CostModel& model) { return best_tuned_tree(model, fan_in_cost); }};

}  // namespace ucg
