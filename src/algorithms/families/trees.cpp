// Bcast and Reduce along one tree, which may be grafted together from a tree in each node and one
// over the nodes' leaders.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {

void fan_in(Builder& plan, const Tree& tree, Partial& sum) {
  for (const Child& child : tree.children) plan.fold(child.rank, sum);
  if (!tree.parent) return;
  plan.send(*tree.parent, sum.value);
  plan.end_round();
}

void fan_out(Builder& plan, const Tree& tree, Range data) {
  if (tree.parent) plan.receive(*tree.parent, data);
  // The largest subtree has the longest way to go.
  for (std::size_t i = tree.children.size(); i-- > 0;) plan.send(tree.children[i].rank, data);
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

Tree node_tree(const Builder& plan, std::uint32_t inside, std::uint32_t across) {
  return graft(knomial_tree(plan.node(), inside), knomial_tree(plan.node_leaders(), across));
}

Tree tuned_tree(const Builder& plan) {
  return graft(tiered_tree(plan, plan.parameters().node_radix),
               knomial_tree(plan.node_leaders(), plan.parameters().radix));
}

void bcast(Builder& plan, const Tree& tree) { fan_out(plan, tree, plan.output()); }

void reduce(Builder& plan, const Tree& tree) {
  Partial sum = plan.partial();
  fan_in(plan, tree, sum);
  if (plan.is_root()) plan.settle(sum);
}

Forecast flat_forecast(const Scene& scene, TreeCost& cost, std::uint32_t radix) {
  return {cost(scene.everyone, radix, scene.bytes), scene.segment};
}

Forecast node_bcast_forecast(const Scene& scene, std::uint32_t inside, std::uint32_t across) {
  return {fan_out_cost(scene.node_leaders, across, scene.bytes) +
              fan_out_cost(scene.node, inside, scene.bytes),
          scene.segment};
}

Forecast best_tuned_tree(const Scene& scene, TreeCost& cost) {
  const auto at = [&](const Level& level, auto radix) { return cost(level, radix, scene.bytes); };
  const Tuned inside = scene.best_tiered_radix(at);
  const Tuned across = scene.best_radix(scene.node_leaders,
                                        [&](auto radix) { return at(scene.node_leaders, radix); });
  return {inside.cost + across.cost, scene.segment, across.radix, inside.radix};
}

}  // namespace

extern const Recipe linear_bcast{
    [](Builder& plan) { bcast(plan, flat_tree(plan.everyone())); },
    [](const Scene& scene) {
      return Forecast{fan_out_cost(scene.everyone, scene.everyone.size, scene.bytes)};
    }};

extern const Recipe binomial_bcast{
    [](Builder& plan) { bcast(plan, binomial_tree(plan.everyone())); },
    [](const Scene& scene) {
      // Segments only help where some rank passes the data on.
      return Forecast{fan_out_cost(scene.everyone, 2, scene.bytes),
                      scene.everyone.size > 2 ? scene.segment : 0};
    }};

extern const Recipe knomial_bcast{
    [](Builder& plan) {
      const auto radix = flat_fanout(plan.degrees(), plan.layout().nodes().units());
      bcast(plan, knomial_tree(plan.everyone(), radix));
    },
    [](const Scene& scene) {
      const auto radix = flat_fanout(scene.degrees, scene.node_leaders.size);
      return flat_forecast(scene, fan_out_cost, radix);
    }};

extern const Recipe node_binomial_bcast{
    [](Builder& plan) { bcast(plan, node_tree(plan, 2, 2)); },
    [](const Scene& scene) { return node_bcast_forecast(scene, 2, 2); }};

extern const Recipe node_knomial_bcast{
    [](Builder& plan) {
      bcast(plan, node_tree(plan, plan.degrees().intra_fanout, plan.degrees().inter_fanout));
    },
    [](const Scene& scene) {
      return node_bcast_forecast(scene, scene.degrees.intra_fanout, scene.degrees.inter_fanout);
    }};

extern const Recipe node_knomial_binomial_bcast{
    [](Builder& plan) { bcast(plan, node_tree(plan, 2, plan.degrees().inter_fanout)); },
    [](const Scene& scene) { return node_bcast_forecast(scene, 2, scene.degrees.inter_fanout); }};

extern const Recipe node_aware_bcast{
    [](Builder& plan) { bcast(plan, tuned_tree(plan)); },
    [](const Scene& scene) { return best_tuned_tree(scene, fan_out_cost); }};

extern const Recipe linear_reduce{
    [](Builder& plan) { reduce(plan, flat_tree(plan.everyone())); },
    [](const Scene& scene) { return flat_forecast(scene, fan_in_cost, scene.everyone.size); }};

// Pairing the first ranks gives recursive doubling's expression, at no cost in depth.
extern const Recipe binomial_reduce{
    [](Builder& plan) {
      const Core core = core_of(plan.everyone(), std::bit_floor(plan.size()));
      reduce(plan, graft(core.pair, binomial_tree(core.members)));
    },
    [](const Scene& scene) { return flat_forecast(scene, fan_in_cost, 2); }};

extern const Recipe knomial_reduce{
    [](Builder& plan) {
      const auto radix = flat_fanin(plan.degrees(), plan.layout().nodes().units());
      reduce(plan, knomial_tree(plan.everyone(), radix));
    },
    [](const Scene& scene) {
      return flat_forecast(scene, fan_in_cost, flat_fanin(scene.degrees, scene.node_leaders.size));
    }};

extern const Recipe node_aware_reduce{
    [](Builder& plan) { reduce(plan, tuned_tree(plan)); },
    [](const Scene& scene) { return best_tuned_tree(scene, fan_in_cost); }};

}  // namespace ucg
