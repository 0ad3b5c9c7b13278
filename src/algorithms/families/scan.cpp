// Prefix reductions. Exscan shifts the inputs up by one rank and scans over all but the first.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// After each round a member's sum covers `radix` times as many of its predecessors. Rounds write
// to the home and to a spare in turn, so as not to overwrite what they send.
void multiply(Builder& builder, const Subgroup& subgroup, std::uint32_t radix, Partial sum) {
  const Range result = sum.home;
  const Range spare = builder.scratch_like(result);
  std::uint32_t folding_rounds = Digits(subgroup.me + 1, radix).count();
  for (const auto [stride, values] : Digits(subgroup.size, radix)) {
    if (subgroup.me >= stride) sum.home = --folding_rounds % 2 == 0 ? result : spare;
    // In place, each message would otherwise wait in a buffer of its own until the sends end.
    if (sum.value == sum.home && values > 2 && subgroup.me >= 2 * stride) {
      builder.copy(spare, sum.value);
      sum.value = spare;
    }
    for (std::uint32_t step = 1; step < values && subgroup.me + step * stride < subgroup.size;
         ++step)
      builder.send(subgroup[subgroup.me + step * stride], sum.value);
    for (std::uint32_t step = 1; step < values && step * stride <= subgroup.me; ++step)
      builder.fold_before(subgroup[subgroup.me - step * stride], sum);
  }
  builder.copy(result, sum.value);
}

void by_chain(Builder& builder, const Subgroup& subgroup, Partial sum) {
  pipelined_fan_in(builder, rising_chain(subgroup), sum);
  if (subgroup.me == 0 && subgroup.size > 1) builder.settle(sum);
}

void by_doubling(Builder& builder, const Subgroup& subgroup, Partial sum) {
  multiply(builder, subgroup, 2, sum);
}

void by_multiplying(Builder& builder, const Subgroup& subgroup, Partial sum) {
  multiply(builder, subgroup, builder.parameters().radix, sum);
}

using Method = void(Builder& builder, const Subgroup& subgroup, Partial sum);

template <Method& method, std::uint32_t blocks = 1>
void scan(Builder& builder) {
  builder.cut_into(blocks);
  method(builder, builder.everyone(), builder.partial());
}

template <Method& method, std::uint32_t blocks = 1>
void exscan(Builder& builder) {
  builder.cut_into(blocks);
  const Subgroup all = builder.everyone();
  if (all.me + 1 < all.size) builder.send(all.me + 1, builder.input());
  if (all.me == 0) return;
  // Rank 1 has nothing to fold into it, and the others must not write where they send from.
  const Range shifted = all.me == 1 ? builder.output() : builder.scratch_like(builder.output());
  builder.receive(all.me - 1, shifted);
  builder.end_round();
  method(builder, all.subset(1, all.size - 1), {shifted, builder.output()});
}

Cost scan_cost(const CostModel& model, std::uint32_t radix) {
  Cost cost;
  for (const auto [stride, values] : Digits(model.everyone.size, radix))
    cost += model.everyone.shift({.bytes = model.bytes,
                                  .peers = values - 1,
                                  .distance = stride,
                                  .same = true,
                                  .folded = true});
  return cost;
}

Forecast doubling_forecast(const CostModel& model) { return {scan_cost(model, 2), model.segment}; }

Forecast multiplying_forecast(const CostModel& model) {
  const Tuned best =
      model.best_radix(model.everyone, [&](auto radix) { return scan_cost(model, radix); });
  return {best.cost, model.segment, best.radix};
}

Forecast chain_forecast(const CostModel& model) {
  return {pipeline_cost(model, model.everyone, {.folded = true}), model.segment};
}

Forecast shifted_chain_forecast(const CostModel& model) {
  Forecast forecast = chain_forecast(model);
  forecast.memory = pipeline_memory(model);
  return forecast;
}

template <Forecast (&scan_forecast)(const CostModel&)>
Forecast after_shift(const CostModel& model) {
  if (model.everyone.size == 1) return {};
  CostModel rest = model;
  --rest.everyone.size;
  Forecast forecast = scan_forecast(rest);
  forecast.cost += model.everyone.shift({model.bytes});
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
