#include "algorithms/composition.hpp"

#include <algorithm>

#include "algorithms/recipe.hpp"

namespace ucg {
namespace {

// Deals a vector's blocks to a stage's blocks, and copies of the vector to the stage's scratch.
struct Deal {
  std::uint32_t start_of(std::uint32_t part) const {
    const std::uint32_t within = part % parts;
    const std::uint32_t roots = within > root ? blocks : 0;
    const auto even = static_cast<std::uint32_t>(std::uint64_t{blocks} * within / parts);
    return part / parts * blocks + (shares == Shares::even ? even : roots);
  }
  Range slice(Range vector, std::uint32_t first, std::uint32_t count) const {
    return vector.slice(start_of(first), start_of(first + count) - start_of(first));
  }

  std::uint32_t blocks, parts;
  Shares shares;
  Rank root;
};

}  // namespace

std::uint64_t bytes_of(Portion portion, std::uint64_t call_bytes, Rank ranks) {
  const std::uint64_t one_pth = call_bytes / ranks + (call_bytes % ranks != 0 ? 1 : 0);
  const auto times = [](std::uint64_t bytes, std::uint64_t factor) {
    return std::min(bytes, UINT64_MAX / factor) * factor;
  };
  switch (portion) {
    case Portion::none: break;
    case Portion::one_pth: return one_pth;
    case Portion::all: return call_bytes;
    case Portion::all_and_one_pth: return times(one_pth, std::uint64_t{ranks} + 1);
    case Portion::p_times: return times(call_bytes, ranks);
  }
  return 0;
}

const Composition* composition_of(const Algorithm& algorithm) {
  const std::optional<Composition>& composition = algorithm.recipe->composition;
  return composition ? &*composition : nullptr;
}

Composer::Composer(Builder& plan, const Composition& composition)
    : plan_(plan), composition_(composition) {
  if (traits_of(plan.collective()).geometry != Geometry::split) return;
  std::uint32_t blocks = 1;
  for (const Stage& stage : composition.stages()) {
    const bool split = traits_of(stage.collective).geometry == Geometry::split;
    blocks = std::max(blocks, split ? schedule_of(stage.collective, false).blocks : plan.size());
  }
  plan.cut_into(blocks);
}

Range Composer::own_share(Range vector, Shares shares) const {
  return Deal{vector.count, plan_.size(), shares, plan_.everyone().root}.slice(vector, plan_.rank(),
                                                                               1);
}

Schedule Composer::schedule_of(Collective collective, bool in_place) const {
  const auto stages = composition_.stages();
  const Parameters& outer = plan_.parameters();
  const StageChoice& choice =
      outer.stages.at(std::ranges::find(stages, collective, &Stage::collective) - stages.begin());
  return build_schedule(*choice.algorithm,
                        {.layout = plan_.layout(),
                         .rank = plan_.rank(),
                         .root = plan_.everyone().root,
                         .in_place = in_place,
                         .parameters = {outer.degrees, choice.radix, outer.rank_order,
                                        choice.node_radix, choice.leaders},
                         .uneven = traits_of(plan_.collective()).geometry == Geometry::split});
}

void Composer::run(Collective collective, Range input, Range output, Shares shares) {
  const CollectiveTraits& traits = traits_of(collective);
  const bool gathers = traits.output_per_rank && !traits.input_per_rank;
  const bool scatters = result_stays_in_input(traits);
  const bool in_place = (scatters ? own_share(input, shares) : input) ==
                        (gathers ? own_share(output, shares) : output);
  const Schedule stage = schedule_of(collective, in_place);

  const Deal deal{gathers ? output.count : input.count,
                  traits.geometry == Geometry::split ? stage.blocks : plan_.size(), shares,
                  plan_.everyone().root};
  const Range scratch = plan_.scratch(deal.start_of(stage.scratch_blocks));
  const auto place = [&](Range range) {
    if (range.count == 0) return Range{};
    if (range.buffer == Buffer::scratch) return deal.slice(scratch, range.first, range.count);
    const bool is_input = range.buffer == Buffer::input;
    const Range buffer = is_input ? input : output;
    const bool is_one_share = is_input ? gathers : scatters;
    return is_one_share ? buffer : deal.slice(buffer, range.first, range.count);
  };

  plan_.end_round();
  for (const Round& round : stage.rounds) {
    for (std::uint32_t index = round.first; index < round.end; ++index) {
      const Step& step = stage.steps[index];
      plan_.add({step.action, step.peer, place(step.target), place(step.left), place(step.right)});
    }
    plan_.end_round();
  }
}

}  // namespace ucg
