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

struct Storey {
  Team team;
  Fan fan;
};

// The roots of the trees are the `top`, and they exchange by recursive multiplying.
void up_and_down(Builder& plan, const Tree& up, const Tree& down, const Team& top,
                 std::uint32_t radix) {
  Partial sum = plan.partial();
  if (top.includes_me())
    multiplying_allreduce_on(plan, top, radix, sum, up);
  else
    fan_in(plan, up, sum);
  fan_out(plan, down, plan.output());
}

// `storeys` go from the ranks' own units upwards.
void up_and_down(Builder& plan, std::initializer_list<Storey> storeys, const Team& top) {
  Tree up;
  Tree down;
  for (const auto& [team, fan] : storeys) {
    up = graft(up, knomial_tree(team, fan.in));
    down = graft(down, knomial_tree(team, fan.out));
  }
  up_and_down(plan, up, down, top, 2);
}

void up_and_down(Builder& plan, std::initializer_list<Storey> storeys) {
  up_and_down(plan, storeys, plan.everyone().subteam(0, 1));
}

Cost storey_cost(const Scene& scene, const Level& level, Fan fan) {
  return fan_in_cost(level, fan.in, scene.bytes) + fan_out_cost(level, fan.out, scene.bytes);
}

Forecast doubling_forecast(const Scene& scene, const Level& unit, Fan fan, const Level& top) {
  return {storey_cost(scene, unit, fan) + multiplying_cost(top, 2, scene.bytes), scene.segment};
}

}  // namespace

extern const Recipe linear_allreduce{
    [](Builder& plan) { up_and_down(plan, {{plan.everyone(), {plan.size(), plan.size()}}}); },
    [](const Scene& scene) {
      const Level& all = scene.everyone;
      return Forecast{storey_cost(scene, all, {all.size, all.size}), scene.segment};
    }};

extern const Recipe knomial_allreduce{
    [](Builder& plan) {
      up_and_down(plan, {{plan.everyone(), flat(plan.degrees(), plan.layout().nodes().units())}});
    },
    [](const Scene& scene) {
      const Fan fan = flat(scene.degrees, scene.node_leaders.size);
      return Forecast{storey_cost(scene, scene.everyone, fan), scene.segment};
    }};

extern const Recipe node_doubling_binomial{
    [](Builder& plan) { up_and_down(plan, {{plan.node(), binomial}}, plan.node_leaders()); },
    [](const Scene& scene) {
      return doubling_forecast(scene, scene.node, binomial, scene.node_leaders);
    }};

extern const Recipe socket_doubling_binomial{
    [](Builder& plan) { up_and_down(plan, {{plan.socket(), binomial}}, plan.socket_leaders()); },
    [](const Scene& scene) {
      return doubling_forecast(scene, scene.socket, binomial, scene.socket_leaders);
    }};

extern const Recipe node_doubling_knomial{
    [](Builder& plan) {
      up_and_down(plan, {{plan.node(), intra(plan.degrees())}}, plan.node_leaders());
    },
    [](const Scene& scene) {
      return doubling_forecast(scene, scene.node, intra(scene.degrees), scene.node_leaders);
    }};

extern const Recipe socket_doubling_knomial{
    [](Builder& plan) {
      up_and_down(plan, {{plan.socket(), intra(plan.degrees())}}, plan.socket_leaders());
    },
    [](const Scene& scene) {
      return doubling_forecast(scene, scene.socket, intra(scene.degrees), scene.socket_leaders);
    }};

extern const Recipe node_knomial_allreduce{
    [](Builder& plan) {
      up_and_down(plan, {{plan.node(), intra(plan.degrees())},
                         {plan.node_leaders(), inter(plan.degrees())}});
    },
    [](const Scene& scene) {
      return Forecast{storey_cost(scene, scene.node, intra(scene.degrees)) +
                          storey_cost(scene, scene.node_leaders, inter(scene.degrees)),
                      scene.segment};
    }};

extern const Recipe socket_knomial_allreduce{
    [](Builder& plan) {
      up_and_down(plan, {{plan.socket(), intra(plan.degrees())},
                         {plan.socket_leaders_in_node(), intra(plan.degrees())},
                         {plan.node_leaders(), inter(plan.degrees())}});
    },
    [](const Scene& scene) {
      return Forecast{storey_cost(scene, scene.socket, intra(scene.degrees)) +
                          storey_cost(scene, scene.socket_leaders_in_node, intra(scene.degrees)) +
                          storey_cost(scene, scene.node_leaders, inter(scene.degrees)),
                      scene.segment};
    }};

extern const Recipe node_aware_allreduce{
    [](Builder& plan) {
      const Tree inside = tiered_tree(plan, plan.parameters().node_radix);
      up_and_down(plan, inside, inside, plan.node_leaders(), plan.parameters().radix);
    },
    [](const Scene& scene) {
      const Tuned inside = scene.best_tiered_radix([&](const Level& level, std::uint32_t radix) {
        return storey_cost(scene, level, {radix, radix});
      });
      const Tuned across = scene.best_radix(scene.node_leaders, [&](std::uint32_t radix) {
        return multiplying_cost(scene.node_leaders, radix, scene.bytes);
      });
      return Forecast{inside.cost + across.cost, scene.segment, across.radix, inside.radix};
    }};

}  // namespace ucg
