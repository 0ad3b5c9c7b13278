// The parts that several families build on, each with its cost. They run on any subgroup.
#pragma once

#include <cstdint>

#include "algorithms/digits.hpp"
#include "algorithms/recipe.hpp"
#include "algorithms/tree.hpp"

namespace ucg {

// trees.cpp: the whole of the data goes up or down a tree.
void fan_in(Builder& builder, const Tree& tree, Partial& sum);
void fan_out(Builder& builder, const Tree& tree, Range data);
Cost fan_in_cost(const Level& level, std::uint32_t radix, Fixed bytes);
Cost fan_out_cost(const Level& level, std::uint32_t radix, Fixed bytes);
// An Allgatherv's one long block spreads as if down a tree of this radix.
inline Cost excess_cost(const CostModel& model, const Level& level, std::uint32_t radix) {
  return model.excess > 0 && level.size > 1 ? fan_out_cost(level, radix, model.excess) : Cost{};
}
// The `knomial` algorithms ignore the layout but for their choice of degree.
std::uint32_t flat_fanin(const Degrees& degrees, std::uint32_t nodes);
std::uint32_t flat_fanout(const Degrees& degrees, std::uint32_t nodes);

// gather_scatter.cpp: `held` has a block for each position in this rank's subtree.
void gather_up(Builder& builder, const Tree& tree, Range held);
void scatter_down(Builder& builder, const Tree& tree, Range held);
Cost subtree_blocks_cost(const Level& level, std::uint32_t radix, Fixed block);

// pipelines.cpp: as fan_in and fan_out, but each block moves on while the next one arrives.
inline constexpr std::uint32_t pipeline_blocks = 8;
void pipelined_fan_in(Builder& builder, const Tree& tree, Partial sum);
void pipelined_fan_out(Builder& builder, const Tree& tree, Range data);
// `kind` gives the tree's arity as its peers.
Forecast pipeline_forecast(const CostModel& model, const Level& level, Hop kind);
// Where a rank has no output to fold into.
Forecast with_pipeline_memory(const CostModel& model, Forecast forecast);

// linear.cpp: one round, in which member i is responsible for share i of the data.
void direct_reduce_scatter(Builder& builder, const Subgroup& subgroup, Range data, Partial& share,
                           std::uint32_t grain = 1);
void direct_allgather(Builder& builder, const Subgroup& subgroup, Range share, Range data,
                      std::uint32_t grain = 1);

// Allreduces, which leave the result in sum.home. Each family's file has its own.
// A member first folds what its children in `below` send.
void multiplying_allreduce_on(Builder& builder, const Subgroup& subgroup, std::uint32_t radix,
                              Partial sum, const Tree& below = {});
void rabenseifner_allreduce_on(Builder& builder, const Subgroup& subgroup, Partial sum);
void ring_allreduce_on(Builder& builder, const Subgroup& subgroup, Partial sum);
Cost multiplying_cost(const Level& level, std::uint32_t radix, Fixed bytes);
Cost rabenseifner_cost(const Level& level, Fixed bytes);
Cost ring_allreduce_cost(const Level& level, Fixed share, bool returns_slots = false);

// bruck.cpp: `rotated` starts with block `first` of `all`, and wraps round.
void unrotate(Builder& builder, Range all, std::uint32_t first, Range rotated);

}  // namespace ucg
