// Recursive multiplying, of which recursive doubling is radix 2: in each round, the members whose
// positions differ in one digit exchange their whole vectors.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// The most members for which every digit's group is full.
std::uint32_t core_size(std::uint32_t size, std::uint32_t radix) {
  std::uint32_t top_stride = 1;
  while (size / top_stride >= radix) top_stride *= radix;
  return size - size % top_stride;
}

// Every member folds from left to right, so all get the same bits.
void exchange_and_fold(Builder& plan, const Team& group, Range mine, Range target) {
  for (Position step = 1; step < group.size; ++step) plan.send(group[group.ahead(step)], mine);
  Partial sum{mine, target};
  if (group.me == 1) plan.fold_before(group[0], sum);
  if (group.me > 1) {
    plan.receive(group[0], target);
    sum.value = target;
    for (Position at = 1; at < group.me; ++at) plan.fold_after(group[at], sum);
    plan.reduce(target, target, mine);
  }
  for (Position at = group.me + 1; at < group.size; ++at) plan.fold_after(group[at], sum);
}

// Rounds write to the home and to a spare in turn, so as not to overwrite what they send.
void multiply(Builder& plan, const Team& team, const Tree& below, std::uint32_t radix,
              Partial sum) {
  const Digits digits(team.size, radix);
  Range target = sum.home;
  Range other = plan.scratch_like(sum.home);
  if (digits.count() % 2 == 0) std::swap(target, other);

  Partial collected{sum.value, other};
  fan_in(plan, below, collected);
  Range value = collected.value;
  for (const auto [stride, values] : digits) {
    const Position digit = team.me / stride % values;
    // In place, each message would otherwise wait in a buffer of its own until the sends end.
    if (value == target && values > 2) {
      plan.copy(other, value);
      value = other;
    }
    exchange_and_fold(plan, team.subteam(team.me - digit * stride, values, stride), value, target);
    value = target;
    std::swap(target, other);
  }
  plan.copy(sum.home, value);
}

}  // namespace

void multiplying_allreduce_on(Builder& plan, const Team& team, std::uint32_t radix, Partial sum,
                              const Tree& below) {
  const Core core = core_of(team, core_size(team.size, radix));
  const Tree up = graft(below, core.pair);
  if (core.members.includes_me())
    multiply(plan, core.members, up, radix, sum);
  else
    fan_in(plan, up, sum);
  fan_out(plan, core.pair, sum.home);
}

Cost multiplying_cost(const Level& level, std::uint32_t radix, Fixed bytes) {
  const std::uint32_t core = core_size(level.size, radix);
  Cost cost;
  if (core < level.size)
    cost = level.fan_in({.bytes = bytes, .folded = true}) + level.fan_out({bytes});
  for (const auto [stride, values] : Digits(core, radix))
    cost += level.core(core).exchange(
        {.bytes = bytes, .peers = values - 1, .distance = stride, .same = true, .folded = true});
  return cost;
}

extern const Recipe doubling_allreduce{
    [](Builder& plan) { multiplying_allreduce_on(plan, plan.everyone(), 2, plan.partial()); },
    [](const Scene& scene) {
      return Forecast{multiplying_cost(scene.everyone, 2, scene.bytes), scene.segment};
    }};

extern const Recipe multiplying_allreduce{
    [](Builder& plan) {
      multiplying_allreduce_on(plan, plan.everyone(), plan.parameters().radix, plan.partial());
    },
    [](const Scene& scene) {
      const Tuned best = scene.best_radix(scene.everyone, [&](std::uint32_t radix) {
        return multiplying_cost(scene.everyone, radix, scene.bytes);
      });
      return Forecast{best.cost, scene.segment, best.radix};
    }};

}  // namespace ucg
