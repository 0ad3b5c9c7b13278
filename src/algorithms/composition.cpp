#include "algorithms/composition.hpp"

#include <algorithm>

#include "algorithms/recipe.hpp"

namespace ucg {
namespace {

// Which blocks of the mock-up's vector make up each block of a stage. The stage's scratch may have
// more blocks than the vector, and then maps to further copies of the vector.
struct BlockDistribution {
  std::uint32_t start_of(std::uint32_t stage_block) const {
    const std::uint32_t copy = stage_block / stage_blocks;
    const std::uint32_t within = stage_block % stage_blocks;
    if (shares == Shares::root_has_all) return (within > root ? copy + 1 : copy) * blocks;
    return std::uint64_t{blocks} * stage_block / stage_blocks;
  }
  Range slice(Range vector, std::uint32_t first, std::uint32_t count) const {
    return vector.slice(start_of(first), start_of(first + count) - start_of(first));
  }

  std::uint32_t blocks, stage_blocks;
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

Composer::Composer(Builder& builder, const Composition& composition)
    : builder_(builder), composition_(composition) {
  if (traits_of(builder.collective()).geometry != Geometry::split) return;
  std::uint32_t blocks = 1;
  for (const Stage& stage : composition.stages()) {
    const bool split = traits_of(stage.collective).geometry == Geometry::split;
    blocks = std::max(blocks, split ? schedule_of(stage.collective, false).blocks : builder.size());
  }
  builder.cut_into(blocks);
}

Range Composer::own_share(Range vector, Shares shares) const {
  return BlockDistribution{vector.count, builder_.size(), shares, builder_.everyone().root}.slice(
      vector, builder_.rank(), 1);
}

Schedule Composer::schedule_of(Collective collective, bool in_place) const {
  const auto stages = composition_.stages();
  const Parameters& outer = builder_.parameters();
  const StageChoice& choice =
      outer.stages.at(std::ranges::find(stages, collective, &Stage::collective) - stages.begin());
  return build_schedule(*choice.algorithm,
                        {.layout = builder_.layout(),
                         .rank = builder_.rank(),
                         .root = builder_.everyone().root,
                         .in_place = in_place,
                         .parameters = {outer.degrees, choice.radix, outer.rank_order,
                                        choice.node_radix, choice.leaders, choice.blocks},
                         .uneven = traits_of(builder_.collective()).geometry == Geometry::split});
}

void Composer::run(Collective collective, Range input, Range output, Shares shares) {
  const CollectiveTraits& traits = traits_of(collective);
  const bool gathers = traits.output_per_rank && !traits.input_per_rank;
  const bool scatters = result_stays_in_input(traits);
  const bool in_place = (scatters ? own_share(input, shares) : input) ==
                        (gathers ? own_share(output, shares) : output);
  const Schedule stage = schedule_of(collective, in_place);

  const BlockDistribution distribution{
      gathers ? output.count : input.count,
      traits.geometry == Geometry::split ? stage.blocks : builder_.size(), shares,
      builder_.everyone().root};
  const Range scratch = builder_.scratch(distribution.start_of(stage.scratch_blocks));
  const auto place = [&](Range range) {
    if (range.count == 0) return Range{};
    if (range.buffer == Buffer::scratch)
      return distribution.slice(scratch, range.first, range.count);
    const bool is_input = range.buffer == Buffer::input;
    const Range buffer = is_input ? input : output;
    const bool is_one_share = is_input ? gathers : scatters;
    return is_one_share ? buffer : distribution.slice(buffer, range.first, range.count);
  };

  builder_.end_round();
  for (const Round& round : stage.rounds) {
    for (std::uint32_t index = round.first; index < round.end; ++index) {
      const Step& step = stage.steps[index];
      builder_.add(
          {step.action, step.peer, place(step.target), place(step.left), place(step.right)});
    }
    builder_.end_round();
  }
}

}  // namespace ucg
