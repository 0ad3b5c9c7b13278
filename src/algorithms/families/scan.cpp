// Prefix reductions. Exscan shifts the inputs up by one rank and scans over all but the first.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// After each round a member's sum covers `radix` times as many of its predecessors. Rounds write
// to the home and to a spare in turn, so as not to overwrite what they send.
void multiply(Builder& plan, const Team& team, std::uint32_t radix, Partial sum) {
  const Range result = sum.home;
  const Range spare = plan.scratch_like(result);
  std::uint32_t folding_rounds = Digits(team.me + 1, radix).count();
  for (const auto [stride, values] : Digits(team.size, radix)) {
    if (team.me >= stride) sum.home = --folding_rounds % 2 == 0 ? result : spare;
    // In place, each message would otherwise wait in a buffer of its own until the sends end.
    if (sum.value == sum.home && values > 2 && team.me >= 2 * stride) {
      plan.copy(spare, sum.value);
      sum.value = spare;
    }
    for (std::uint32_t step = 1; step < values && team.me + step * stride < team.size; ++step)
      plan.send(team[team.me + step * stride], sum.value);
    for (std::uint32_t step = 1; step < values && step * stride <= team.me; ++step)
      plan.fold_before(team[team.me - step * stride], sum);
  }
  plan.copy(result, sum.value);
}

void by_chain(Builder& plan, const Team& team, Partial sum) {
  pipelined_fan_in(plan, rising_chain(team), sum);
  if (team.me == 0 && team.size > 1) plan.settle(sum);
}

void by_doubling(Builder& plan, const Team& team, Partial sum) { multiply(plan, team, 2, sum); }

void by_multiplying(Builder& plan, const Team& team, Partial sum) {
  multiply(plan, team, plan.parameters().radix, sum);
}

using Method = void(Builder& plan, const Team& team, Partial sum);

template <Method& method, std::uint32_t blocks = 1>
void scan(Builder& plan) {
  plan.cut_into(blocks);
  method(plan, plan.everyone(), plan.partial());
}

template <Method& method, std::uint32_t blocks = 1>
void exscan(Builder& plan) {
  plan.cut_into(blocks);
  const Team all = plan.everyone();
  if (all.me + 1 < all.size) plan.send(all.me + 1, plan.input());
  if (all.me == 0) return;
  // Rank 1 has nothing to fold into it, and the others must not write where they send from.
  const Range shifted = all.me == 1 ? plan.output() : plan.scratch_like(plan.output());
  plan.receive(all.me - 1, shifted);
  plan.end_round();
  method(plan, all.subteam(1, all.size - 1), {shifted, plan.output()});
}

Cost scan_cost(const Scene& scene, std::uint32_t radix) {
  Cost cost;
  for (const auto [stride, values] : Digits(scene.everyone.size, radix))
    cost += scene.everyone.shift({.bytes = scene.bytes,
                                  .peers = values - 1,
                                  .distance = stride,
                                  .same = true,
                                  .folded = true});
  return cost;
}

Forecast doubling_forecast(const Scene& scene) { return {scan_cost(scene, 2), scene.segment}; }

Forecast multiplying_forecast(const Scene& scene) {
  const Tuned best =
      scene.best_radix(scene.everyone, [&](auto radix) { return scan_cost(scene, radix); });
  return {best.cost, scene.segment, best.radix};
}

Forecast chain_forecast(const Scene& scene) {
  return {pipeline_cost(scene, scene.everyone, {.folded = true}), scene.segment};
}

Forecast shifted_chain_forecast(const Scene& scene) {
  Forecast forecast = chain_forecast(scene);
  forecast.memory = pipeline_memory(scene);
  return forecast;
}

template <Forecast (&scan_forecast)(const Scene&)>
Forecast after_shift(const Scene& scene) {
  if (scene.everyone.size == 1) return {};
  Scene rest = scene;
  --rest.everyone.size;
  Forecast forecast = scan_forecast(rest);
  forecast.cost += scene.everyone.shift({scene.bytes});
  return forecast;
}

}  // namespace

extern const Recipe doubling_scan{scan<by_doubling>, doubling_forecast};
extern const Recipe multiplying_scan{scan<by_multiplying>, multiplying_forecast};
extern const Recipe chain_scan{scan<by_chain, pipeline_blocks>, chain_forecast};
extern const Recipe doubling_exscan{exscan<by_doubling>, after_shift<doubling_forecast>};
extern const Recipe multiplying_exscan{exscan<by_multiplying>, after_shift<multiplying_forecast>};
extern const Recipe chain_exscan{exscan<by_chain, pipeline_blocks>,
                                 after_shift<shifted_chain_forecast>};

}  // namespace ucg
