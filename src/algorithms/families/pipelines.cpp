// Pipelined chains and binary trees, for long vectors: every link is busy all the time.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {

void pipelined_fan_in(Builder& builder, const Tree& tree, Partial sum) {
  for (std::uint32_t index = 0; index < sum.home.count; ++index) {
    Partial block = sum.block(index);
    for (const Child& child : tree.children) builder.fold(child.rank, block);
    if (tree.parent)
      builder.send(*tree.parent, block.value);
    else
      builder.settle(block);
  }
  builder.end_round();
}

void pipelined_fan_out(Builder& builder, const Tree& tree, Range data) {
  for (std::uint32_t index = 0; index < data.count; ++index)
    fan_out(builder, tree, data.block(index));
}

namespace {

Cost pipeline_cost(const CostModel& model, const Level& level, Hop kind, std::uint64_t segment) {
  if (level.size == 1) return {};
  const bool chain = kind.peers == 1;
  const std::uint32_t depth = chain ? level.size - 1 : std::bit_width(level.size) - 1;
  const Fixed passes = std::max<Fixed>(1, model.bytes / (pipeline_blocks * segment));
  kind.bytes = model.part(passes * pipeline_blocks);
  kind.peers = std::min(kind.peers, level.size - 1);
  kind.pipelined = true;
  const Cost round = chain ? level.shift(kind) : level.shuffle(kind);
  Cost flowing = passes * pipeline_blocks * round;
  // Its first member only sends, and its last only receives.
  if (chain && !level.is_small_group) flowing.work = flowing.work * (level.size - 1) / level.size;
  // A pass takes one round more than it has blocks, which between nodes the next pass fills.
  const Fixed gaps = level.run < level.size ? 0 : passes - 1;
  if (level.is_small_group) return flowing + (depth - 1 + gaps) * round.idle();

  // The last block has the way to itself, and a chain leaves each node only once.
  const std::uint32_t crossings = (level.size - 1) / level.run;
  const std::uint32_t remote_hops = std::min(depth - 1, chain ? crossings : crossings * depth);
  return flowing + gaps * round.idle() + level.relay(kind, depth - 1, remote_hops);
}

}  // namespace

// Short blocks fill a pipeline sooner, which counts where the network is slow.
Forecast pipeline_forecast(const CostModel& model, const Level& level, Hop kind) {
  const std::uint64_t shortest = model.segment / (level.run < level.size ? 16 : 1);
  const std::uint64_t longest = model.pipeline_segment;
  Forecast best{pipeline_cost(model, level, kind, longest), longest};
  for (std::uint64_t segment = longest / 2; segment >= shortest; segment /= 2)
    if (const Cost cost = pipeline_cost(model, level, kind, segment);
        model.nanoseconds(cost) < model.nanoseconds(best.cost))
      best = {cost, segment};
  return best;
}

Forecast with_pipeline_memory(const CostModel& model, Forecast forecast) {
  forecast.memory = (pipeline_blocks + 2) * model.block(pipeline_blocks, forecast.segment);
  return forecast;
}

namespace {

template <std::uint32_t arity>
constexpr Recipe bcast{
    [](Builder& builder) {
      builder.cut_into(pipeline_blocks);
      pipelined_fan_out(builder, complete_tree(builder.everyone(), arity), builder.output());
    },
    [](const CostModel& model) {
      return pipeline_forecast(model, model.everyone, {.peers = arity, .same = true});
    }};

// Each leader hands every block to its whole node as well.
template <std::uint32_t arity>
constexpr Recipe node_bcast{
    [](Builder& builder) {
      builder.cut_into(pipeline_blocks);
      const Tree tree =
          graft(flat_tree(builder.node()), complete_tree(builder.node_leaders(), arity));
      pipelined_fan_out(builder, tree, builder.output());
    },
    [](const CostModel& model) {
      const Cost inside = fan_out_cost(model.node, model.node.size, model.part(pipeline_blocks));
      Forecast forecast = pipeline_forecast(model, model.node_leaders, {.peers = arity});
      forecast.cost += pipeline_blocks * inside;
      return forecast;
    }};

template <std::uint32_t arity>
constexpr Recipe reduce{
    [](Builder& builder) {
      builder.cut_into(pipeline_blocks);
      pipelined_fan_in(builder, complete_tree(builder.everyone(), arity), builder.partial());
    },
    [](const CostModel& model) {
      return with_pipeline_memory(
          model, pipeline_forecast(model, model.everyone, {.peers = arity, .folded = true}));
    }};

}  // namespace

extern const Recipe chain_bcast = bcast<1>;
extern const Recipe binary_tree_bcast = bcast<2>;
extern const Recipe node_chain_bcast = node_bcast<1>;
extern const Recipe node_binary_tree_bcast = node_bcast<2>;
extern const Recipe chain_reduce = reduce<1>;
extern const Recipe binary_tree_reduce = reduce<2>;

}  // namespace ucg
