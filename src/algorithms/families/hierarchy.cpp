// Allreduce and Barrier by way of leaders: up a tree, perhaps an exchange at the top, and down.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// The radices of a level's two trees.
struct Fan {
  std::uint32_t in, out;
};

constexpr Fan binomial{2, 2};
Fan intra(const Degrees& degrees) { return {degrees.intra_fanin, degrees.intra_fanout}; }
Fan inter(const Degrees& degrees) { return {degrees.inter_fanin, degrees.inter_fanout}; }
Fan flat(const Degrees& degrees, std::uint32_t nodes) {
  return {flat_fanin(degrees, nodes), flat_fanout(degrees, nodes)};
}

struct TreeLevel {
  Subgroup subgroup;
  Fan fan;
};

// The roots of the trees are the `top`, and they exchange by recursive multiplying.
void up_and_down(Builder& builder, const Tree& up, const Tree& down, const Subgroup& top,
                 std::uint32_t radix) {
  Partial sum = builder.partial();
  if (top.includes_me())
    multiplying_allreduce_on(builder, top, radix, sum, up);
  else
    fan_in(builder, up, sum);
  fan_out(builder, down, builder.output());
}

// `tree_levels` go from the ranks' own units upwards.
void up_and_down(Builder& builder, std::initializer_list<TreeLevel> tree_levels,
                 const Subgroup& top) {
  Tree up;
  Tree down;
  for (const auto& [subgroup, fan] : tree_levels) {
    up = graft(up, knomial_tree(subgroup, fan.in));
    down = graft(down, knomial_tree(subgroup, fan.out));
  }
  up_and_down(builder, up, down, top, 2);
}

void up_and_down(Builder& builder, std::initializer_list<TreeLevel> tree_levels) {
  up_and_down(builder, tree_levels, builder.everyone().subset(0, 1));
}

Cost tree_level_cost(const CostModel& model, const Level& level, Fan fan) {
  return fan_in_cost(level, fan.in, model.bytes) + fan_out_cost(level, fan.out, model.bytes);
}

Forecast doubling_forecast(const CostModel& model, const Level& unit, Fan fan, const Level& top) {
  return {tree_level_cost(model, unit, fan) + multiplying_cost(top, 2, model.bytes), model.segment};
}

}  // namespace

extern const Recipe linear_allreduce{
    [](Builder& builder) {
      up_and_down(builder, {{builder.everyone(), {builder.size(), builder.size()}}});
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      return Forecast{tree_level_cost(model, all, {all.size, all.size}), model.segment};
    }};

extern const Recipe knomial_allreduce{
    [](Builder& builder) {
      up_and_down(builder, {{builder.everyone(),
                             flat(builder.degrees(), builder.layout().nodes().units())}});
    },
    [](const CostModel& model) {
      const Fan fan = flat(model.degrees, model.node_leaders.size);
      return Forecast{tree_level_cost(model, model.everyone, fan), model.segment};
    }};

extern const Recipe node_doubling_binomial{
    [](Builder& builder) {
      up_and_down(builder, {{builder.node(), binomial}}, builder.node_leaders());
    },
    [](const CostModel& model) {
      return doubling_forecast(model, model.node, binomial, model.node_leaders);
    }};

extern const Recipe socket_doubling_binomial{
    [](Builder& builder) {
      up_and_down(builder, {{builder.socket(), binomial}}, builder.socket_leaders());
    },
    [](const CostModel& model) {
      return doubling_forecast(model, model.socket, binomial, model.socket_leaders);
    }};

extern const Recipe node_doubling_knomial{
    [](Builder& builder) {
      up_and_down(builder, {{builder.node(), intra(builder.degrees())}}, builder.node_leaders());
    },
    [](const CostModel& model) {
      return doubling_forecast(model, model.node, intra(model.degrees), model.node_leaders);
    }};

extern const Recipe socket_doubling_knomial{
    [](Builder& builder) {
      up_and_down(builder, {{builder.socket(), intra(builder.degrees())}},
                  builder.socket_leaders());
    },
    [](const CostModel& model) {
      return doubling_forecast(model, model.socket, intra(model.degrees), model.socket_leaders);
    }};

extern const Recipe node_knomial_allreduce{
    [](Builder& builder) {
      up_and_down(builder, {{builder.node(), intra(builder.degrees())},
                            {builder.node_leaders(), inter(builder.degrees())}});
    },
    [](const CostModel& model) {
      return Forecast{tree_level_cost(model, model.node, intra(model.degrees)) +
                          tree_level_cost(model, model.node_leaders, inter(model.degrees)),
                      model.segment};
    }};

extern const Recipe socket_knomial_allreduce{
    [](Builder& builder) {
      up_and_down(builder, {{builder.socket(), intra(builder.degrees())},
                            {builder.socket_leaders_in_node(), intra(builder.degrees())},
                            {builder.node_leaders(), inter(builder.degrees())}});
    },
    [](const CostModel& model) {
      return Forecast{
          tree_level_cost(model, model.socket, intra(model.degrees)) +
              tree_level_cost(model, model.socket_leaders_in_node, intra(model.degrees)) +
              tree_level_cost(model, model.node_leaders, inter(model.degrees)),
          model.segment};
    }};

extern const Recipe node_aware_allreduce{
    [](Builder& builder) {
      const Tree inside = tiered_tree(builder, builder.parameters().node_radix);
      up_and_down(builder, inside, inside, builder.node_leaders(), builder.parameters().radix);
    },
    [](const CostModel& model) {
      const Tuned inside = model.best_tiered_radix([&](const Level& level, std::uint32_t radix) {
        return tree_level_cost(model, level, {radix, radix});
      });
      const Tuned across = model.best_radix(model.node_leaders, [&](std::uint32_t radix) {
        return multiplying_cost(model.node_leaders, radix, model.bytes);
      });
      return Forecast{inside.cost + across.cost, model.segment, across.radix, inside.radix};
    }};

}  // namespace ucg
