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
Range rotated_input(Builder& plan, Range rotated, std::uint32_t offset, std::uint32_t count) {
  const std::uint32_t first = (plan.rank() + offset) % plan.size();
  const std::uint32_t before_wrap = plan.size() - first;
  if (count <= before_wrap) return plan.input().slice(first, count);
  plan.copy(rotated.slice(offset, before_wrap), plan.input().slice(first, before_wrap));
  plan.copy(rotated.slice(offset + before_wrap, count - before_wrap),
            plan.input().slice(0, count - before_wrap));
  return rotated.slice(offset, count);
}

void reduce_scatter(Builder& plan, Range rotated, Range result) {
  const Team all = plan.everyone();
  if (all.size == 1) plan.copy(result, plan.input());
  for (std::uint32_t held = all.size; held > 1; held = halve(held).skip) {
    const auto [skip, moved] = halve(held);
    const auto current = [&](std::uint32_t offset, std::uint32_t count) {
      return held == all.size ? rotated_input(plan, rotated, offset, count)
                              : rotated.slice(offset, count);
    };
    Partial sum{current(0, moved), skip == 1 ? result : rotated.slice(0, moved)};
    plan.send(all.ahead(skip), current(skip, moved));
    if (moved < skip) plan.copy(rotated.block(moved), current(moved, 1));
    plan.fold_after(all.behind(skip), sum);
  }
}

// The same rounds backwards. The first block is already in `rotated`.
void allgather(Builder& plan, Range rotated) {
  const Team all = plan.everyone();
  std::vector<Halving> rounds;
  for (std::uint32_t held = all.size; held > 1; held = halve(held).skip)
    rounds.insert(rounds.begin(), halve(held));
  for (const auto [skip, moved] : rounds) {
    plan.send(all.behind(skip), rotated.slice(0, moved));
    plan.receive(all.ahead(skip), rotated.slice(skip, moved));
  }
  unrotate(plan, plan.output(), plan.rank(), rotated);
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
    [](Builder& plan) {
      reduce_scatter(plan, plan.scratch(plan.size(), plan.rank()), plan.output());
    },
    [](const Scene& scene) {
      const Level& all = scene.everyone;
      return Forecast{.cost = reduce_scatter_cost(all, scene.bytes) + scene.scratch(all.size),
                      .memory = scene.whole_blocks(2 * all.size)};
    }};

extern const Recipe circulant_allgather{
    [](Builder& plan) {
      const Range rotated = plan.scratch(plan.size(), plan.rank());
      plan.copy(rotated.block(0), plan.input());
      allgather(plan, rotated);
    },
    [](const Scene& scene) {
      const Level& all = scene.everyone;
      return Forecast{.cost = allgather_cost(all, scene.bytes) + scene.scratch(all.size),
                      .memory = scene.whole_blocks(all.size)};
    }};

extern const Recipe circulant_allreduce{
    [](Builder& plan) {
      plan.cut_into(plan.size());
      const Range rotated = plan.scratch(plan.size(), plan.rank());
      reduce_scatter(plan, rotated, rotated.block(0));
      allgather(plan, rotated);
    },
    [](const Scene& scene) {
      const Level& all = scene.everyone;
      const Fixed block = scene.part(all.size);
      const std::uint64_t segment = scene.segment_among(all.size);
      return Forecast{.cost = reduce_scatter_cost(all, block) + allgather_cost(all, block),
                      .segment = segment,
                      .memory = 2 * all.size * scene.block(all.size, segment)};
    }};

}  // namespace ucg
