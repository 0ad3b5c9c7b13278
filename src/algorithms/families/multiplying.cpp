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
void exchange_and_fold(Builder& builder, const Subgroup& group, Range mine, Range target) {
  for (Position step = 1; step < group.size; ++step) builder.send(group[group.ahead(step)], mine);
  Partial sum{mine, target};
  if (group.me == 1) builder.fold_before(group[0], sum);
  if (group.me > 1) {
    builder.receive(group[0], target);
    sum.value = target;
    for (Position at = 1; at < group.me; ++at) builder.fold_after(group[at], sum);
    builder.reduce(target, target, mine);
  }
  for (Position at = group.me + 1; at < group.size; ++at) builder.fold_after(group[at], sum);
}

// Rounds write to the home and to a spare in turn, so as not to overwrite what they send.
void multiply(Builder& builder, const Subgroup& subgroup, const Tree& below, std::uint32_t radix,
              Partial sum) {
  const Digits digits(subgroup.size, radix);
  Range target = sum.home;
  Range other = builder.scratch_like(sum.home);
  if (digits.count() % 2 == 0) std::swap(target, other);

  Partial collected{sum.value, other};
  fan_in(builder, below, collected);
  Range value = collected.value;
  for (const auto [stride, values] : digits) {
    const Position digit = subgroup.me / stride % values;
    // In place, each message would otherwise wait in a buffer of its own until the sends end.
    if (value == target && values > 2) {
      builder.copy(other, value);
      value = other;
    }
    exchange_and_fold(builder, subgroup.subset(subgroup.me - digit * stride, values, stride), value,
                      target);
    value = target;
    std::swap(target, other);
  }
  builder.copy(sum.home, value);
}

}  // namespace

void multiplying_allreduce_on(Builder& builder, const Subgroup& subgroup, std::uint32_t radix,
                              Partial sum, const Tree& below) {
  const Core core = core_of(subgroup, core_size(subgroup.size, radix));
  const Tree up = graft(below, core.pair);
  if (core.members.includes_me())
    multiply(builder, core.members, up, radix, sum);
  else
    fan_in(builder, up, sum);
  fan_out(builder, core.pair, sum.home);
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
    [](Builder& builder) {
      multiplying_allreduce_on(builder, builder.everyone(), 2, builder.partial());
    },
    [](const CostModel& model) {
      return Forecast{multiplying_cost(model.everyone, 2, model.bytes), model.segment};
    }};

extern const Recipe multiplying_allreduce{
    [](Builder& builder) {
      multiplying_allreduce_on(builder, builder.everyone(), builder.parameters().radix,
                               builder.partial());
    },
    [](const CostModel& model) {
      const Tuned best = model.best_radix(model.everyone, [&](std::uint32_t radix) {
        return multiplying_cost(model.everyone, radix, model.bytes);
      });
      return Forecast{best.cost, model.segment, best.radix};
    }};

}  // namespace ucg
