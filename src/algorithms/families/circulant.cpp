// Träff's circulant algorithms: the least rounds and the least data for any number of ranks. Each
// rank keeps the blocks rotated, its own first, and halves how many it holds, rounding up.
#include <vector>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// Blocks [skip, skip + moved) of one rank are blocks [0, moved) of the rank `skip` ahead.
struct Halving {
  std::uint32_t skip, moved;
};

constexpr Halving halve(std::uint32_t held) { return {(held + 1) / 2, held / 2}; }

// Part of the rotated input. It is copied only if it wraps round.
Range rotated_input(Builder& builder, Range rotated, std::uint32_t offset, std::uint32_t count) {
  const std::uint32_t first = (builder.rank() + offset) % builder.size();
  const std::uint32_t before_wrap = builder.size() - first;
  if (count <= before_wrap) return builder.input().slice(first, count);
  builder.copy(rotated.slice(offset, before_wrap), builder.input().slice(first, before_wrap));
  builder.copy(rotated.slice(offset + before_wrap, count - before_wrap),
               builder.input().slice(0, count - before_wrap));
  return rotated.slice(offset, count);
}

void reduce_scatter(Builder& builder, Range rotated, Range result) {
  const Subgroup all = builder.everyone();
  if (all.size == 1) builder.copy(result, builder.input());
  for (std::uint32_t held = all.size; held > 1; held = halve(held).skip) {
    const auto [skip, moved] = halve(held);
    const auto current = [&](std::uint32_t offset, std::uint32_t count) {
      return held == all.size ? rotated_input(builder, rotated, offset, count)
                              : rotated.slice(offset, count);
    };
    Partial sum{current(0, moved), skip == 1 ? result : rotated.slice(0, moved)};
    builder.send(all.ahead(skip), current(skip, moved));
    if (moved < skip) builder.copy(rotated.block(moved), current(moved, 1));
    builder.fold_after(all.behind(skip), sum);
  }
}

// The same rounds backwards. The first block is already in `rotated`.
void allgather(Builder& builder, Range rotated) {
  const Subgroup all = builder.everyone();
  std::vector<Halving> rounds;
  for (std::uint32_t held = all.size; held > 1; held = halve(held).skip)
    rounds.insert(rounds.begin(), halve(held));
  for (const auto [skip, moved] : rounds) {
    builder.send(all.behind(skip), rotated.slice(0, moved));
    builder.receive(all.ahead(skip), rotated.slice(skip, moved));
  }
  unrotate(builder, builder.output(), builder.rank(), rotated);
}

Cost rounds_cost(const Level& level, Fixed block, bool folded) {
  Cost cost;
  for (std::uint32_t held = level.size; held > 1; held = halve(held).skip) {
    const auto [skip, moved] = halve(held);
    cost += level.shift({.bytes = moved * block, .distance = skip, .folded = folded});
  }
  return cost;
}

Cost reduce_scatter_cost(const Level& level, Fixed block) {
  return level.copy(level.size * block / 2) + rounds_cost(level, block, true);
}

Cost allgather_cost(const Level& level, Fixed block) {
  return rounds_cost(level, block, false) + level.copy((level.size + 1) * block, 3);
}

}  // namespace

extern const Recipe circulant_reduce_scatter{
    [](Builder& builder) {
      reduce_scatter(builder, builder.scratch(builder.size(), builder.rank()), builder.output());
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      return Forecast{.cost = reduce_scatter_cost(all, model.bytes) + model.scratch(all.size),
                      .memory = model.whole_blocks(Fixed(2) * all.size)};
    }};

extern const Recipe circulant_allgather{
    [](Builder& builder) {
      const Range rotated = builder.scratch(builder.size(), builder.rank());
      builder.copy(rotated.block(0), builder.input());
      allgather(builder, rotated);
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      return Forecast{.cost = allgather_cost(all, model.bytes) + model.scratch(all.size) +
                              all.copy(model.excess, 0) + excess_cost(model, all, 2),
                      .memory = model.whole_blocks(all.size)};
    }};

extern const Recipe circulant_allreduce{
    [](Builder& builder) {
      builder.cut_into(builder.size());
      const Range rotated = builder.scratch(builder.size(), builder.rank());
      reduce_scatter(builder, rotated, rotated.block(0));
      allgather(builder, rotated);
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      const Fixed block = model.part(all.size);
      const std::uint64_t segment = model.segment_among(all.size);
      return Forecast{.cost = reduce_scatter_cost(all, block) + allgather_cost(all, block),
                      .segment = segment,
                      .memory = Fixed(2) * all.size * model.block(all.size, segment)};
    }};

}  // namespace ucg
