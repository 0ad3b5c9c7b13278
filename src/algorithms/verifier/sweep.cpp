// Which trials an algorithm must pass.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "algorithms/composition.hpp"
#include "algorithms/verifier/buffers.hpp"
#include "algorithms/verifier/verifier.hpp"

namespace ucg {
namespace {

constexpr Rank every_count_up_to = 64;
constexpr Rank every_combination_up_to = 32;
constexpr Rank every_root_up_to = 8;
// For all ranks together: about 30 MB of steps and 300 MB of symbols.
constexpr std::size_t most_steps = 600'000;
constexpr std::size_t most_blocks = 36'000'000;

enum class Shape : std::uint8_t { even, uneven, shuffled, one_node };
constexpr auto shape_names =
    std::to_array<std::string_view>({"even", "uneven", "shuffled", "one-node"});
constexpr auto in_place_names = std::to_array<std::string_view>({"none", "all", "odd ranks"});

std::vector<Rank> rank_counts(Rank max_ranks) {
  std::vector<Rank> counts;
  for (Rank count = 1; count < std::min(max_ranks, every_count_up_to); ++count)
    counts.push_back(count);
  for (std::uint64_t power = every_count_up_to; power < max_ranks; power *= 2)
    for (const std::uint64_t count : {power, power + power / 8 + 1})
      if (count < max_ranks) counts.push_back(static_cast<Rank>(count));
  if (max_ranks > 0) counts.push_back(max_ranks);
  return counts;
}

// Draws the same numbers with every standard library, which its distributions do not.
class Dice {
 public:
  explicit Dice(Rank seed) : engine_(seed) {}

  std::uint32_t below(std::uint32_t limit) { return engine_() % limit; }
  // Mostly small, and sometimes above the rank count.
  std::uint32_t radix() { return 2 + below(below(4) == 0 ? 2 * every_count_up_to : 7); }

  Parameters parameters() {
    return {{radix(), radix(), radix(), radix()},
            radix(),
            below(2) == 0,
            radix(),
            1 + below(9),
            1 + below(20)};
  }

  std::vector<Place> places(Shape shape, Rank ranks) {
    std::vector<Place> places;
    const std::uint32_t numa_domains = 1 + below(2);
    const std::uint32_t caches = 1 + below(3);
    Rank node_size = shape == Shape::even ? divisor(ranks) : ranks;
    for (std::uint64_t node = 0; places.size() < ranks; ++node) {
      if (shape == Shape::uneven || shape == Shape::shuffled) node_size = 1 + below(ranks / 4 + 3);
      const Rank socket_size = shape == Shape::even ? divisor(node_size) : 1 + below(node_size);
      for (Rank index = 0; index < node_size && places.size() < ranks; ++index)
        places.push_back({node, static_cast<std::int32_t>(index / socket_size),
                          static_cast<std::int32_t>(below(numa_domains)),
                          static_cast<std::int32_t>(below(caches))});
    }
    for (Rank rank = 1; shape == Shape::shuffled && rank < ranks; ++rank)
      std::swap(places[rank], places[below(rank + 1)]);
    return places;
  }

 private:
  Rank divisor(Rank number) {
    std::vector<Rank> divisors;
    for (Rank candidate = 1; candidate <= number; ++candidate)
      if (number % candidate == 0) divisors.push_back(candidate);
    return divisors[below(static_cast<std::uint32_t>(divisors.size()))];
  }

  std::minstd_rand engine_;
};

// Nothing if the schedules and their buffers outgrow the budget.
std::optional<std::vector<Schedule>> build_within_budget(const Algorithm& algorithm,
                                                         const Trial& trial) {
  std::vector<Schedule> schedules;
  std::size_t steps = 0;
  std::size_t blocks = 0;
  for (Rank rank = 0; rank < trial.layout.size(); ++rank) {
    const ScheduleSpec spec = trial.spec(algorithm.collective, rank);
    Schedule& schedule = schedules.emplace_back(build_schedule(algorithm, spec));
    schedule.steps.shrink_to_fit();
    steps += schedule.steps.size();
    blocks += verifier::Buffers(algorithm.collective, spec, schedule).size();
    if (steps > most_steps || blocks > most_blocks) return std::nullopt;
  }
  return schedules;
}

std::string describe(const Fault& fault, const Trial& trial, Shape shape) {
  const Parameters& parameters = trial.parameters;
  const Degrees& degrees = parameters.degrees;
  std::string stages;
  for (const StageChoice& stage : parameters.stages)
    if (stage.algorithm != nullptr) stages += fmt::format(", stage {}", stage.algorithm->name);
  return fmt::format(
      "rank {}: {} ({} ranks, {} layout, root {}, in place: {}, degrees {},{},{},{}, radix {}, "
      "node radix {}, {} leaders, {} blocks{}{}{})",
      fault.rank, fault.what, trial.layout.size(), shape_names[static_cast<std::size_t>(shape)],
      trial.root, in_place_names[static_cast<std::size_t>(trial.in_place)], degrees.inter_fanin,
      degrees.inter_fanout, degrees.intra_fanin, degrees.intra_fanout, parameters.radix,
      parameters.node_radix, parameters.leaders, parameters.blocks,
      parameters.rank_order ? ", rank order" : "", parameters.rounds_once ? ", rounding once" : "",
      stages);
}

// Returns whether larger rank counts are worth trying.
bool sweep_count(const Algorithm& algorithm, Rank ranks, Verdict& verdict) {
  // Twelve trials in a row give every shape with every choice of who is in place.
  constexpr std::uint32_t combinations = shape_names.size() * in_place_names.size();
  const std::uint32_t roots = ranks <= every_root_up_to ? ranks : 1;
  std::uint32_t wanted = roots * combinations;
  if (ranks > every_combination_up_to) wanted = ranks > every_count_up_to ? 1 : shape_names.size();
  // Where there are fewer, each count takes up where the last left off.
  const std::uint32_t first = verdict.trials % combinations;

  Dice dice(ranks);
  for (std::uint32_t index = 0; index < roots * combinations && wanted > 0; ++index) {
    const auto shape = static_cast<Shape>((first + index) % shape_names.size());
    const Layout layout(dice.places(shape, ranks));
    if (!can_build(algorithm, layout)) continue;
    Trial trial{layout, roots > 1 ? index / combinations : dice.below(ranks),
                static_cast<InPlace>((first + index) % in_place_names.size()),
                with_drawn_stages(algorithm, layout, dice.parameters(), verdict.trials)};
    trial.parameters.rounds_once = algorithm.rounds_once && dice.below(2) == 0;
    const auto schedules = build_within_budget(algorithm, trial);
    if (!schedules) return false;
    --wanted;
    ++verdict.trials;
    verdict.ranks = ranks;
    if (const std::optional<Fault> fault = verify(algorithm, trial, *schedules)) {
      verdict.fault = describe(*fault, trial, shape);
      return false;
    }
  }
  return true;
}

}  // namespace

Parameters with_drawn_stages(const Algorithm& algorithm, const Layout& layout,
                             Parameters parameters, std::uint32_t seed) {
  const Composition* composition = composition_of(algorithm);
  if (composition == nullptr) return parameters;
  Dice dice(seed + 1);
  auto* choice = parameters.stages.begin();
  for (const Stage& stage : composition->stages()) {
    const bool ordered = parameters.rank_order && traits_of(stage.collective).reduces;
    std::vector<const Algorithm*> fit;
    for (const Algorithm& inner : algorithms_of(stage.collective))
      if (composition_of(inner) == nullptr && !inner.relays && can_build(inner, layout) &&
          (!ordered || inner.order != Order::any))
        fit.push_back(&inner);
    const Parameters drawn = dice.parameters();
    *choice++ = {fit[dice.below(fit.size())], drawn.radix, drawn.node_radix, drawn.leaders,
                 drawn.blocks};
  }
  return parameters;
}

Verdict sweep(const Algorithm& algorithm, Rank max_ranks) {
  Verdict verdict;
  for (const Rank ranks : rank_counts(max_ranks))
    if (!sweep_count(algorithm, ranks, verdict)) break;
  return verdict;
}

}  // namespace ucg
