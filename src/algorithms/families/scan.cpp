// Prefix reductions. Most Exscans shift the inputs up by one rank and scan over all but the first.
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

// Each node scans alone. Then the last ranks of all nodes but the last scan among themselves, and
// each gives its result to the next node. The subgroup is all ranks, or all but the first.
void by_nodes(Builder& builder, const Subgroup& subgroup, Partial sum) {
  const Partition& nodes = builder.layout().nodes();
  const auto start = [&](Position node) { return std::max(nodes.ranks_before(node), subgroup[0]); };
  const auto last = [&](Position node) { return nodes.ranks_before(node + 1) - 1; };
  const auto awaiting = [&](Position node) {
    return last(node) - start(node) + (node + 1 == nodes.units() ? 1 : 0);
  };
  const Position own = nodes.unit_of(builder.rank());
  const Position first = nodes.unit_of(subgroup[0]);
  const Subgroup all = builder.everyone();
  const Parameters& parameters = builder.parameters();
  multiply(builder, all.subset(start(own), last(own) + 1 - start(own)), parameters.node_radix, sum);

  if (builder.rank() == last(own) && own + 1 < nodes.units()) {
    const Subgroup lasts{nodes.units() - 1 - first, own - first, 0,
                         [&](Position at) { return last(first + at); }};
    multiply(builder, lasts, parameters.radix, {sum.home, sum.home});
    if (awaiting(own + 1) > 0) builder.send(start(own + 1), sum.home);
  } else if (own > first) {
    const Range before = builder.scratch_like(sum.home);
    if (builder.rank() == start(own)) builder.receive(last(own - 1), before);
    fan_out(builder, knomial_tree(all.subset(start(own), awaiting(own)), parameters.node_radix),
            before);
    builder.reduce(sum.home, before, sum.home);
  }
}

void in_line(Builder& builder, const Subgroup& subgroup, Partial sum) {
  if (subgroup.me > 0) builder.fold_before(subgroup[subgroup.me - 1], sum);
  if (subgroup.me + 1 < subgroup.size) builder.send(subgroup[subgroup.me + 1], sum.value);
  builder.settle(sum);
}

// It needs no shift: what a rank receives is its result. With several blocks it is a pipeline.
template <std::uint32_t blocks>
void exscan_in_line(Builder& builder) {
  builder.cut_into(blocks);
  const Subgroup all = builder.everyone();
  const bool has_next = all.me + 1 < all.size;
  const bool adds = all.me > 0 && has_next;
  const Range sums = adds ? builder.scratch_like(builder.output()) : builder.input();
  for (std::uint32_t index = 0; index < blocks; ++index) {
    const Range sum = sums.block(index);
    const Range own = builder.input().block(index);
    const Range result = builder.output().block(index);
    if (adds && builder.in_place()) builder.copy(sum, own);
    if (all.me > 0) builder.receive(all.me - 1, result);
    if (adds) builder.reduce(sum, result, builder.in_place() ? sum : own);
    if (has_next) builder.send(all.me + 1, sum);
  }
}

using Method = void(Builder& builder, const Subgroup& subgroup, Partial sum);

template <Method& method, std::uint32_t blocks = 1>
void scan(Builder& builder) {
  builder.cut_into(blocks);
  method(builder, builder.everyone(), builder.partial());
}

template <Method& method>
void exscan(Builder& builder) {
  const Subgroup all = builder.everyone();
  if (all.me + 1 < all.size) builder.send(all.me + 1, builder.input());
  if (all.me == 0) return;
  // Rank 1 has nothing to fold into it, and the others must not write where they send from.
  const Range shifted = all.me == 1 ? builder.output() : builder.scratch_like(builder.output());
  builder.receive(all.me - 1, shifted);
  builder.end_round();
  method(builder, all.subset(1, all.size - 1), {shifted, builder.output()});
}

Cost scan_cost(const CostModel& model, const Level& level, std::uint32_t radix) {
  Cost cost;
  for (const auto [stride, values] : Digits(level.size, radix))
    cost += level.shift({.bytes = model.bytes,
                         .peers = values - 1,
                         .distance = stride,
                         .same = true,
                         .folded = true});
  return cost;
}

Forecast doubling_forecast(const CostModel& model) {
  return {scan_cost(model, model.everyone, 2), model.segment};
}

Forecast multiplying_forecast(const CostModel& model) {
  const Tuned best = model.best_radix(
      model.everyone, [&](auto radix) { return scan_cost(model, model.everyone, radix); });
  return {best.cost, model.segment, best.radix};
}

Forecast nodes_forecast(const CostModel& model) {
  const bool has_others = model.node_leaders.size > 1;
  const Tuned inside = model.best_radix(model.node, [&](auto radix) {
    return scan_cost(model, model.node, radix) +
           (has_others ? fan_out_cost(model.node, radix, model.bytes) : Cost{});
  });
  if (!has_others) return {inside.cost + model.node.copy(0), model.segment, 2, inside.radix};
  Level lasts = model.node_leaders;
  --lasts.size;
  const Tuned across =
      model.best_radix(lasts, [&](auto radix) { return scan_cost(model, lasts, radix); });
  const Cost onwards = model.node_leaders.shift({model.bytes}) + model.node.copy(model.bytes);
  return {.cost = inside.cost + across.cost + onwards,
          .segment = model.segment,
          .radix = across.radix,
          .node_radix = inside.radix,
          .memory = 5 * model.block(1, model.segment)};
}

Forecast line_forecast(const CostModel& model) {
  const Level& all = model.everyone;
  if (all.size == 1) return {};
  const Hop hop{.bytes = model.bytes, .folded = true};
  const std::uint32_t crossings = std::min((all.size - 1) / all.run, all.size - 2);
  return {all.shift(hop) + all.relay(hop, all.size - 2, crossings), model.segment};
}

Forecast chain_forecast(const CostModel& model) {
  return pipeline_forecast(model, model.everyone, {.folded = true});
}

Forecast chain_exscan_forecast(const CostModel& model) {
  return with_pipeline_memory(model, chain_forecast(model));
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
extern const Recipe linear_scan{scan<in_line>, line_forecast};
extern const Recipe node_aware_scan{scan<by_nodes>, nodes_forecast};
extern const Recipe linear_exscan{exscan_in_line<1>, line_forecast};
extern const Recipe node_aware_exscan{exscan<by_nodes>, after_shift<nodes_forecast>};
extern const Recipe doubling_exscan{exscan<by_doubling>, after_shift<doubling_forecast>};
extern const Recipe multiplying_exscan{exscan<by_multiplying>, after_shift<multiplying_forecast>};
extern const Recipe chain_exscan{exscan_in_line<pipeline_blocks>, chain_exscan_forecast};

}  // namespace ucg
