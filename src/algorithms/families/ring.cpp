// Rings: every member talks only to its two neighbours, and share i of the data is member i's.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// Each share travels once round the ring, collecting contributions, and ends in its owner's result.
// With a spare, the folds go to it and to the result in turn, instead of to each share's home.
void reduce_scatter(Builder& builder, const Subgroup& ring, Partial data, Range result,
                    std::optional<Range> spare = {}) {
  Partial sum = data.share(ring.behind(1), ring.size);
  for (std::uint32_t step = 2; step <= ring.size; ++step) {
    builder.send(ring[ring.ahead(1)], sum.value);
    sum = data.share(ring.behind(step), ring.size);
    if (spare) sum.home = (ring.size - step) % 2 == 0 ? result : *spare;
    if (step == ring.size) sum.home = result;
    builder.fold_before(ring[ring.behind(1)], sum);
  }
  builder.copy(result, sum.value);
}

// Each member passes on what it has just received.
void allgather(Builder& builder, const Subgroup& ring, Range mine, Range data) {
  Range share = mine;
  for (std::uint32_t step = 1; step < ring.size; ++step) {
    builder.send(ring[ring.ahead(1)], share);
    share = data.share(ring.behind(step), ring.size);
    builder.receive(ring[ring.behind(1)], share);
  }
  builder.copy(data.share(ring.me, ring.size), mine);
}

// Above, each share's fold starts at a different member. Here all start at the first and end at
// the last, which passes the result on round the ring.
void allreduce_in_rank_order(Builder& builder, const Subgroup& ring, Partial sum) {
  pipelined_fan_in(builder, rising_chain(ring), sum);
  pipelined_fan_out(builder, complete_tree(ring.rooted_at(ring.size - 1), 1), sum.home);
}

Cost lap_cost(const Level& level, const Hop& hop) { return (level.size - 1) * level.shift(hop); }

}  // namespace

void ring_allreduce_on(Builder& builder, const Subgroup& subgroup, Partial sum) {
  const Range mine = sum.home.share(subgroup.me, subgroup.size);
  reduce_scatter(builder, subgroup, sum, mine);
  allgather(builder, subgroup, mine, sum.home);
}

Cost ring_allreduce_cost(const Level& level, Fixed share, bool returns_slots) {
  return lap_cost(level, {.bytes = share, .folded = true}) +
         lap_cost(level, {.bytes = share, .returned = returns_slots});
}

extern const Recipe ring_allreduce{
    [](Builder& builder) {
      builder.cut_into(builder.size());
      if (builder.parameters().rank_order)
        allreduce_in_rank_order(builder, builder.everyone(), builder.partial());
      else
        ring_allreduce_on(builder, builder.everyone(), builder.partial());
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      const Cost laps =
          ring_allreduce_cost(all, model.part(all.size), all.size == 2 && model.folds_from_slots);
      return Forecast{model.rank_order ? laps + laps.idle() : laps, model.segment};
    }};

extern const Recipe ring_reduce_scatter{
    [](Builder& builder) {
      std::optional<Range> spare;
      if (!builder.in_place() && !builder.lengths_by_rank()) spare = builder.scratch(1);
      const Range room =
          builder.in_place() ? builder.input() : builder.scratch_like(builder.input());
      reduce_scatter(builder, builder.everyone(), {builder.input(), room}, builder.output(), spare);
    },
    [](const CostModel& model) {
      const Cost lap = lap_cost(model.everyone, {.bytes = model.bytes, .folded = true});
      if (model.geometry == Geometry::equal) return Forecast{lap, model.segment};
      // Blocks of different lengths cannot share scratch, so many of them need shorter segments.
      const std::uint32_t blocks = model.everyone.size + 1;
      const std::uint64_t longest = model.memory_limit().rounded() / blocks;
      const std::uint64_t segment = std::min(model.segment, std::bit_floor(longest | 1U));
      return Forecast{.cost = lap,
                      .segment = segment,
                      .memory = blocks * std::max<Fixed>(segment, model.element)};
    }};

extern const Recipe ring_allgather{
    [](Builder& builder) {
      allgather(builder, builder.everyone(), builder.input(), builder.output());
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      const Cost even = lap_cost(all, {model.bytes}) + all.copy(model.bytes);
      if (model.excess == 0) return Forecast{even, model.segment_between_nodes(0)};
      // A long block goes round in segments, so that all ranks pass on a part of it at once.
      const Hop segment{std::min<Fixed>(model.excess, model.segment)};
      return Forecast{even + lap_cost(all, segment).idle() + all.shift({model.excess}),
                      model.segment};
    }};

}  // namespace ucg
