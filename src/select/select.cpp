#include "select/select.hpp"

#include <algorithm>

#include "algorithms/recipe.hpp"
#include "select/fallbacks.hpp"
#include "select/rules/rules.hpp"

namespace ucg {
namespace {

bool must_reproduce(const Policy& policy, Collective collective) {
  return policy.reproducible && traits_of(collective).reduces;
}

bool follows_rules(const Policy& policy, std::optional<Preference> hint, Collective collective) {
  return policy.rules && !hint && policy.preferences[index_of(collective)] == Preference{};
}

// On few ranks, or on a node that is not large, nothing beats sending each block to its rank.
bool may_gain_by_relaying(const Layout& layout) {
  return layout.size() > (layout.nodes().units() > 1 ? 3 : 16);
}

// Agreeing on a size would have the ranks of a Gatherv or Scatterv wait for each other, which
// programs may not expect. So its blocks count as short; if they are long, a tree adds little to
// their time.
std::uint64_t expected_bytes(const Call& call) {
  constexpr std::uint64_t short_block = 64;
  const CollectiveTraits& traits = traits_of(call.collective);
  const bool is_unknown = traits.geometry == Geometry::private_counts && call.bytes == 0;
  return is_unknown && traits.rooted ? short_block : call.bytes;
}

// A rank may hold a few blocks for every other, or as a leader for every pair. Where the ranks
// expect longer blocks, the forecast has allowed for their memory.
std::uint64_t longest_relayed(const Algorithm& algorithm, const Layout& layout, const Call& call) {
  constexpr std::uint64_t memory = 2 << 20U;
  constexpr std::uint64_t least = 64;
  constexpr std::uint64_t usual = 8 << 10U;
  constexpr std::uint64_t most = 1 << 30U;
  const std::uint64_t senders = algorithm.name == "node_leaders" ? layout.nodes().largest() : 1;
  return std::clamp(2 * call.bytes, std::clamp(memory / (senders * layout.size()), least, usual),
                    most);
}

// A candidate with what it is ranked by.
struct Rated {
  Candidate candidate;
  Fixed excess_memory, time;

  // Memory matters only beyond its limit.
  std::pair<Fixed, Fixed> rank() const { return {excess_memory, time}; }
};

// Applies the cost model to one call.
class Forecaster {
 public:
  Forecaster(const Policy& policy, const Layout& layout, const Call& call)
      : policy_(policy),
        layout_(layout),
        call_(call),
        fixed_order_(must_reproduce(policy, call.collective)),
        obstacles_(policy, layout, call),
        machine_(machine_of(layout, policy.calibration)),
        context_(layout, machine_, policy.shared_memory) {
    context_.bytes = expected_bytes(call);
    if (call.peers != 0 && call.peers < layout.size() - 1)
      context_.density = Fixed(call.peers) / (layout.size() - 1);
    context_.excess = Fixed(call.largest / 2) - Fixed(call.bytes);
    context_.element = call.element_size;
    context_.degrees = policy.degrees;
    context_.rank_order = !call.commutative;
    // A node of one rank has nothing to round, and two ranks round once in any case.
    context_.rounds_once =
        call.rounds_to_half && !fixed_order_ && layout.size() > 2 && layout.nodes().largest() > 1 &&
        std::ranges::any_of(algorithms_of(call.collective), &Algorithm::rounds_once);
    context_.geometry = traits_of(call.collective).geometry;
    context_.folds_from_slots =
        call.predefined_op && policy.shared_memory && call.element_size < context_.segment;
  }

  const Obstacles& obstacles() const { return obstacles_; }

  bool keeps_order(const Algorithm& algorithm) const {
    return !fixed_order_ || algorithm.order == Order::fixed;
  }

  // For `auto`, which never takes a mock-up.
  bool fits(const Algorithm& algorithm, bool may_relay = true) const {
    if (algorithm.relays && (!may_relay || !may_gain_by_relaying(layout_) || context_.bytes == 0))
      return false;
    if (context_.rounds_once && !algorithm.rounds_once) return false;
    return keeps_order(algorithm) && obstacles_.allow(algorithm) &&
           composition_of(algorithm) == nullptr;
  }

  Rated tune(const Algorithm& algorithm) const {
    const Forecast forecast = algorithm.recipe->forecast(context_);
    // What is relayed is copied out of one message and into the next.
    const Cost bundling = algorithm.relays ? context_.node_leaders.copy(forecast.memory) : Cost{};
    const Fixed time = context_.nanoseconds(forecast.cost + bundling);
    std::uint64_t segment = algorithm.segmentable ? whole_elements(forecast.segment) : 0;
    if (algorithm.relays) segment = longest_relayed(algorithm, layout_, call_);
    return {{&algorithm,
             {context_.degrees, forecast.radix, context_.rank_order, forecast.node_radix,
              forecast.leaders, forecast.blocks, context_.rounds_once && algorithm.rounds_once},
             segment,
             time.rounded(),
             algorithm.segmentable && segment != 0 ? segments_in_flight(forecast) : 1},
            forecast.memory - context_.memory_limit(),
            time};
  }

  // Its stages take the built-in choice, among those whose schedules can be spliced.
  Candidate compose(const Algorithm& algorithm, const Composition& composition) const {
    Candidate whole{
        &algorithm, {.degrees = context_.degrees, .rank_order = context_.rank_order}, 0, 0};
    auto* choice = whole.parameters.stages.begin();
    for (const auto& [collective, size] : composition.stages()) {
      const bool reduces = traits_of(collective).reduces;
      const Call inner{collective, bytes_of(size, call_.bytes, layout_.size()),
                       reduces ? call_.element_size : 1, !reduces || call_.commutative,
                       call_.predefined_op};
      const Candidate stage = Forecaster(policy_, layout_, inner).fastest(false);
      const Parameters& tuned = stage.parameters;
      *choice++ = {stage.algorithm, tuned.radix, tuned.node_radix, tuned.leaders, tuned.blocks};
      whole.nanoseconds = (Fixed(whole.nanoseconds) + stage.nanoseconds).rounded();
      if (algorithm.segmentable)
        whole.segment = std::max(whole.segment, whole_elements(stage.segment));
    }
    return whole;
  }

  // Every collective has an algorithm that fits all calls.
  Candidate fastest(bool may_relay = true) const {
    Rated best{};
    for (const Algorithm& algorithm : algorithms_of(call_.collective)) {
      if (!fits(algorithm, may_relay)) continue;
      const Rated next = tune(algorithm);
      if (best.candidate.algorithm == nullptr || next.rank() < best.rank()) best = next;
    }
    return best.candidate;
  }

  std::uint64_t whole_elements(std::uint64_t segment) const {
    const std::uint64_t element = std::max<std::uint64_t>(call_.element_size, 1);
    return segment == 0 ? 0 : std::max(element, segment - segment % element);
  }

  // It holds as much as the passes in flight of an Alltoall with equal blocks.
  std::uint32_t window() const {
    const CollectiveTraits& traits = traits_of(call_.collective);
    if (traits.geometry != Geometry::private_counts || traits.rooted ||
        layout_.nodes().units() == 1)
      return 0;
    return machine_.network.segments_in_flight * machine_.network.pass_to_all;
  }

  Candidate settle_on(const Algorithm* algorithm) const {
    if (algorithm == nullptr) return fastest();
    const Composition* composition = composition_of(*algorithm);
    return composition != nullptr ? compose(*algorithm, *composition) : tune(*algorithm).candidate;
  }

 private:
  // As many as the limit on memory allows.
  std::uint32_t segments_in_flight(const Forecast& forecast) const {
    const Fixed each =
        std::max(forecast.memory, 3 * std::max<Fixed>(forecast.segment, context_.element));
    std::uint32_t count = 1;
    while (count < context_.segments_in_flight && (count + 1) * each <= context_.memory_limit())
      ++count;
    return count;
  }

  const Policy& policy_;
  const Layout& layout_;
  Call call_;
  bool fixed_order_;
  Obstacles obstacles_;
  Machine machine_;
  CostModel context_;
};

}  // namespace

std::string_view name_of(Origin origin) {
  constexpr auto names =
      std::to_array<std::string_view>({"auto", "variable", "hint", "reproducible", "rule"});
  return names[static_cast<std::size_t>(origin)];
}

bool chooses_host(const Policy& policy, std::optional<Preference> hint, Collective collective) {
  return hint.value_or(policy.preferences[index_of(collective)]).host &&
         !must_reproduce(policy, collective);
}

const Rule* host_rule(const Policy& policy, std::optional<Preference> hint, Rank ranks,
                      const Call& call) {
  if (!follows_rules(policy, hint, call.collective) || must_reproduce(policy, call.collective))
    return nullptr;
  return find_host_rule(*policy.rules, ranks, call);
}

bool chooses_by_size(const Policy& policy, const Layout& layout, Collective collective) {
  const auto needs_size = [collective](const Rule& rule) {
    return rule.collective == collective && tests_private_size(rule);
  };
  return policy.preferences[index_of(collective)] == Preference{} &&
         ((may_gain_by_relaying(layout) && !traits_of(collective).rooted) ||
          (policy.rules && std::ranges::any_of(*policy.rules, needs_size)));
}

Choice choose(const Policy& policy, std::optional<Preference> hint, const Layout& layout,
              const Call& call) {
  Preference preference = hint.value_or(policy.preferences[index_of(call.collective)]);
  Choice choice{.origin = hint ? Origin::hint : Origin::variable};
  if (follows_rules(policy, hint, call.collective))
    choice.rule = find_rule(*policy.rules, layout, call);
  if (choice.rule != nullptr) {
    preference = choice.rule->choice;
    choice.origin = Origin::rule;
  }
  const bool reproduces = must_reproduce(policy, call.collective);
  if (preference.host && !reproduces) return choice;

  const Forecaster forecaster(policy, layout, call);
  const Algorithm* algorithm = preference.algorithm;
  if (preference.component != ComponentId::none && !reproduces) {
    choice.component = preference.component;
  } else if (algorithm == nullptr || !forecaster.keeps_order(*algorithm)) {
    algorithm = nullptr;
    choice.origin = reproduces ? Origin::reproducible : Origin::automatic;
    if (preference != Preference{}) choice.rule = nullptr;
  } else if (const auto [fallback, substitute] = forecaster.obstacles().detour(*algorithm);
             fallback != nullptr) {
    choice.asked = algorithm;
    choice.fallbacks.push_back(fallback);
    algorithm = substitute;
  }

  const Candidate tuned = forecaster.settle_on(algorithm);
  choice.algorithm = tuned.algorithm;
  choice.parameters = tuned.parameters;
  choice.segment = tuned.segment;
  choice.segments_in_flight = tuned.segments_in_flight;
  choice.window = forecaster.window();
  choice.nanoseconds = tuned.nanoseconds;
  if (choice.asked != nullptr || algorithm == nullptr) return choice;

  if (choice.origin == Origin::rule) {
    preference.radix = choice.rule->radix;
    preference.segment = choice.rule->segment;
  }
  if (preference.radix != 0) {
    const std::uint32_t radix = std::clamp(layout.size(), 2U, preference.radix);
    choice.parameters.radix = radix;
    choice.parameters.degrees = {radix, radix, radix, radix};
  }
  if (preference.segment != 0 && choice.algorithm->segmentable)
    choice.segment = forecaster.whole_elements(preference.segment);
  return choice;
}

std::vector<Candidate> candidates(const Policy& policy, const Layout& layout, const Call& call) {
  const Forecaster forecaster(policy, layout, call);
  std::vector<Rated> all;
  for (const Algorithm& algorithm : algorithms_of(call.collective))
    if (forecaster.fits(algorithm)) all.push_back(forecaster.tune(algorithm));
  // Ties go by the registry's order, as in a choice.
  std::ranges::stable_sort(all, {}, &Rated::rank);
  const Fixed least = all.front().excess_memory;
  std::erase_if(all, [least](const Rated& one) { return one.excess_memory > least; });
  std::vector<Candidate> ranked(all.size());
  std::ranges::transform(all, ranked.begin(), &Rated::candidate);
  return ranked;
}

}  // namespace ucg
