// Pipelined chains and binary trees, for long vectors: every link is busy all the time.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {

void pipelined_fan_in(Builder& plan, const Tree& tree, Partial sum) {
  for (std::uint32_t index = 0; index < sum.home.count; ++index) {
    Partial block = sum.block(index);
    for (const Child& child : tree.children) plan.fold(child.rank, block);
    if (tree.parent)
      plan.send(*tree.parent, block.value);
    else
      plan.settle(block);
  }
  plan.end_round();
}

void pipelined_fan_out(Builder& plan, const Tree& tree, Range data) {
  for (std::uint32_t index = 0; index < data.count; ++index) fan_out(plan, tree, data.block(index));
}

Cost pipeline_cost(const Scene& scene, const Level& level, Hop kind) {
  if (level.size == 1) return {};
  const bool chain = kind.peers == 1;
  const std::uint32_t depth = chain ? level.size - 1 : std::bit_width(level.size) - 1;
  // Each pass takes one round more than it has blocks.
  const Fixed passes = std::max<Fixed>(1, scene.bytes / (pipeline_blocks * scene.segment));
  kind.bytes = scene.part(passes * pipeline_blocks);
  kind.peers = std::min(kind.peers, level.size - 1);
  const Cost round = chain ? level.shift(kind) : level.shuffle(kind);
  const Cost flowing = passes * pipeline_blocks * round;
  if (level.measured) return flowing + (depth + passes - 2) * round.idle();

  // The last block has the way to itself, and a chain leaves each node only once.
  const std::uint32_t crossings = (level.size - 1) / level.run;
  const std::uint32_t remote_hops = std::min(depth - 1, chain ? crossings : crossings * depth);
  return flowing + (passes - 1) * round.idle() + level.relay(kind, depth - 1, remote_hops);
}

Fixed pipeline_memory(const Scene& scene) {
  return (pipeline_blocks + 2) * scene.block(pipeline_blocks, scene.segment);
}

namespace {

template <std::uint32_t arity>
constexpr Recipe bcast{
    [](Builder& plan) {
      plan.cut_into(pipeline_blocks);
      pipelined_fan_out(plan, complete_tree(plan.everyone(), arity), plan.output());
    },
    [](const Scene& scene) {
      return Forecast{pipeline_cost(scene, scene.everyone, {.peers = arity, .same = true}),
                      scene.segment};
    }};

// Each leader hands every block to its whole node as well.
template <std::uint32_t arity>
constexpr Recipe node_bcast{
    [](Builder& plan) {
      plan.cut_into(pipeline_blocks);
      const Tree tree = graft(flat_tree(plan.node()), complete_tree(plan.node_leaders(), arity));
      pipelined_fan_out(plan, tree, plan.output());
    },
    [](const Scene& scene) {
      const Cost inside = fan_out_cost(scene.node, scene.node.size, scene.part(pipeline_blocks));
      return Forecast{
          pipeline_cost(scene, scene.node_leaders, {.peers = arity}) + pipeline_blocks * inside,
          scene.segment};
    }};

template <std::uint32_t arity>
constexpr Recipe reduce{
    [](Builder& plan) {
      plan.cut_into(pipeline_blocks);
      pipelined_fan_in(plan, complete_tree(plan.everyone(), arity), plan.partial());
    },
    [](const Scene& scene) {
      return Forecast{
          .cost = pipeline_cost(scene, scene.everyone, {.peers = arity, .folded = true}),
          .segment = scene.segment,
          .memory = pipeline_memory(scene)};
    }};

}  // namespace

extern const Recipe chain_bcast = bcast<1>;
extern const Recipe binary_tree_bcast = bcast<2>;
extern const Recipe node_chain_bcast = node_bcast<1>;
extern const Recipe node_binary_tree_bcast = node_bcast<2>;
extern const Recipe chain_reduce = reduce<1>;
extern const Recipe binary_tree_reduce = reduce<2>;

}  // namespace ucg
