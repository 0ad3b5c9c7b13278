// Rings: every member talks only to its two neighbours, and share i of the data is member i's.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// Each share travels once round the ring, collecting contributions, and ends in its owner's result.
// With a spare, the folds go to it and to the result in turn, instead of to each share's home.
void reduce_scatter(Builder& plan, const Team& ring, Partial data, Range result,
                    std::optional<Range> spare = {}) {
  Partial sum = data.share(ring.behind(1), ring.size);
  for (std::uint32_t step = 2; step <= ring.size; ++step) {
    plan.send(ring[ring.ahead(1)], sum.value);
    sum = data.share(ring.behind(step), ring.size);
    if (spare) sum.home = (ring.size - step) % 2 == 0 ? result : *spare;
    if (step == ring.size) sum.home = result;
    plan.fold_before(ring[ring.behind(1)], sum);
  }
  plan.copy(result, sum.value);
}

// Each member passes on what it has just received.
void allgather(Builder& plan, const Team& ring, Range mine, Range data) {
  Range share = mine;
  for (std::uint32_t step = 1; step < ring.size; ++step) {
    plan.send(ring[ring.ahead(1)], share);
    share = data.share(ring.behind(step), ring.size);
    plan.receive(ring[ring.behind(1)], share);
  }
  plan.copy(data.share(ring.me, ring.size), mine);
}

// Above, each share's fold starts at a different member. Here all start at the first and end at
// the last, which passes the result on round the ring.
void allreduce_in_rank_order(Builder& plan, const Team& ring, Partial sum) {
  pipelined_fan_in(plan, rising_chain(ring), sum);
  pipelined_fan_out(plan, complete_tree(ring.rooted_at(ring.size - 1), 1), sum.home);
}

Cost lap_cost(const Level& level, const Hop& hop) { return (level.size - 1) * level.shift(hop); }

}  // namespace

void ring_allreduce_on(Builder& plan, const Team& team, Partial sum) {
  const Range mine = sum.home.share(team.me, team.size);
  reduce_scatter(plan, team, sum, mine);
  allgather(plan, team, mine, sum.home);
}

Cost ring_allreduce_cost(const Level& level, Fixed share) {
  return lap_cost(level, {.bytes = share, .folded = true}) + lap_cost(level, {share});
}

extern const Recipe ring_allreduce{
    [](Builder& plan) {
      plan.cut_into(plan.size());
      if (plan.parameters().rank_order)
        allreduce_in_rank_order(plan, plan.everyone(), plan.partial());
      else
        ring_allreduce_on(plan, plan.everyone(), plan.partial());
    },
    [](const Scene& scene) {
      const Cost laps = ring_allreduce_cost(scene.everyone, scene.part(scene.everyone.size));
      return Forecast{scene.rank_order ? laps + laps.idle() : laps, scene.segment};
    }};

extern const Recipe ring_reduce_scatter{
    [](Builder& plan) {
      std::optional<Range> spare;
      if (!plan.in_place() && !plan.lengths_by_rank()) spare = plan.scratch(1);
      const Range room = plan.in_place() ? plan.input() : plan.scratch_like(plan.input());
      reduce_scatter(plan, plan.everyone(), {plan.input(), room}, plan.output(), spare);
    },
    [](const Scene& scene) {
      const Cost lap = lap_cost(scene.everyone, {.bytes = scene.bytes, .folded = true});
      if (scene.geometry == Geometry::equal) return Forecast{lap, scene.segment};
      // Blocks of different lengths cannot share scratch, so many of them need shorter segments.
      const std::uint32_t blocks = scene.everyone.size + 1;
      const std::uint64_t longest = scene.memory_limit().rounded() / blocks;
      const std::uint64_t segment = std::min(scene.segment, std::bit_floor(longest | 1U));
      return Forecast{.cost = lap,
                      .segment = segment,
                      .memory = blocks * std::max<Fixed>(segment, scene.element)};
    }};

extern const Recipe ring_allgather{
    [](Builder& plan) { allgather(plan, plan.everyone(), plan.input(), plan.output()); },
    [](const Scene& scene) {
      return Forecast{lap_cost(scene.everyone, {scene.bytes}) + scene.everyone.copy(scene.bytes)};
    }};

}  // namespace ucg
