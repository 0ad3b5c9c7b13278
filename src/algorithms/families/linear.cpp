// Direct exchanges, in which every member talks to every other in one round. They have the fewest
// dependent steps, and keep every rank of a node at work on a share of its own.
#include "algorithms/families/phases.hpp"

namespace ucg {

void direct_reduce_scatter(Builder& builder, const Subgroup& subgroup, Range data, Partial& share,
                           std::uint32_t grain) {
  for (std::uint32_t step = 1; step < subgroup.size; ++step)
    builder.send(subgroup[subgroup.ahead(step)],
                 data.share(subgroup.ahead(step), subgroup.size, grain));
  fan_in(builder, flat_tree(subgroup.rooted_at(subgroup.me)), share);
}

void direct_allgather(Builder& builder, const Subgroup& subgroup, Range share, Range data,
                      std::uint32_t grain) {
  for (std::uint32_t step = 1; step < subgroup.size; ++step)
    builder.send(subgroup[subgroup.ahead(step)], share);
  builder.copy(data.share(subgroup.me, subgroup.size, grain), share);
  for (std::uint32_t step = 1; step < subgroup.size; ++step)
    builder.receive(subgroup[subgroup.behind(step)],
                    data.share(subgroup.behind(step), subgroup.size, grain));
}

namespace {

// The vector has a block for each rank.
Partial reduce_own_block(Builder& builder, Partial sum) {
  Partial mine = sum.block(builder.rank());
  direct_reduce_scatter(builder, builder.everyone(), sum.value, mine);
  return mine;
}

Cost reduce_scatter_cost(const Level& level, Fixed block) {
  return level.exchange({.bytes = block, .peers = level.size - 1, .folded = true});
}

Cost allgather_cost(const Level& level, Fixed block) {
  return level.exchange({.bytes = block, .peers = level.size - 1, .same = true});
}

}  // namespace

extern const Recipe linear_reduce_scatter{
    [](Builder& builder) {
      Partial mine{builder.input().block(builder.rank()), builder.output()};
      direct_reduce_scatter(builder, builder.everyone(), builder.input(), mine);
      builder.settle(mine);
    },
    [](const CostModel& model) {
      return Forecast{reduce_scatter_cost(model.everyone, model.bytes),
                      model.segment_to_all(model.segment)};
    }};

extern const Recipe linear_allgather{
    [](Builder& builder) {
      direct_allgather(builder, builder.everyone(), builder.input(), builder.output());
    },
    [](const CostModel& model) {
      return Forecast{allgather_cost(model.everyone, model.bytes) +
                          model.everyone.copy(model.bytes) +
                          excess_cost(model, model.everyone, model.everyone.size),
                      model.segment_to_all(0)};
    }};

extern const Recipe direct_allreduce{
    [](Builder& builder) {
      builder.cut_into(builder.size());
      const Partial mine = reduce_own_block(builder, builder.partial());
      direct_allgather(builder, builder.everyone(), mine.value, builder.output());
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      const Fixed block = model.part(all.size);
      return Forecast{reduce_scatter_cost(all, block) + allgather_cost(all, block),
                      model.segment_to_all(model.segment)};
    }};

extern const Recipe direct_reduce{
    [](Builder& builder) {
      builder.cut_into(builder.size());
      const Partial sum = builder.partial();
      const Partial mine = reduce_own_block(builder, sum);
      builder.settle(mine);
      builder.end_round();
      const Tree tree = flat_tree(builder.everyone());
      gather_up(builder, tree, tree.parent ? mine.home : sum.home);
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      const Fixed block = model.part(all.size);
      return Forecast{reduce_scatter_cost(all, block) + subtree_blocks_cost(all, all.size, block),
                      model.segment_to_all(model.segment)};
    }};

}  // namespace ucg
