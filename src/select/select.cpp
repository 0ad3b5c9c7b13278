#include "select/select.hpp"

#include <algorithm>

#include "algorithms/recipe.hpp"
#include "select/fallbacks.hpp"

namespace ucg {
namespace {

bool must_reproduce(const Policy& policy, Collective collective) {
  return policy.reproducible && traits_of(collective).reduces;
}

// Applies the cost model to one call.
class Forecaster {
 public:
  Forecaster(const Policy& policy, const Layout& layout, const Call& call)
      : call_(call),
        fixed_order_(must_reproduce(policy, call.collective)),
        obstacles_(policy, layout, call),
        scene_(layout, policy.shared_memory) {
    scene_.bytes = static_cast<double>(call.bytes);
    scene_.element = static_cast<double>(call.element_size);
    scene_.degrees = policy.degrees;
    scene_.rank_order = !call.commutative;
  }

  const Obstacles& obstacles() const { return obstacles_; }

  bool keeps_order(const Algorithm& algorithm) const {
    return !fixed_order_ || algorithm.order == Order::fixed;
  }

  bool fits(const Algorithm& algorithm) const {
    return keeps_order(algorithm) && obstacles_.allow(algorithm);
  }

  Candidate tune(const Algorithm& algorithm) const {
    const Forecast forecast = algorithm.recipe->forecast(scene_);
    return {
        &algorithm,
        {scene_.degrees, forecast.radix, scene_.rank_order, forecast.node_radix, forecast.leaders},
        algorithm.segmentable ? whole_elements(forecast.segment) : 0,
        scene_.nanoseconds(forecast.cost)};
  }

  // Every collective has an algorithm that fits all calls.
  Candidate fastest() const {
    Candidate best{};
    for (const Algorithm& algorithm : algorithms_of(call_.collective)) {
      if (!fits(algorithm)) continue;
      const Candidate next = tune(algorithm);
      if (best.algorithm == nullptr || next.nanoseconds < best.nanoseconds) best = next;
    }
    return best;
  }

 private:
  std::uint64_t whole_elements(std::uint64_t segment) const {
    const std::uint64_t element = std::max<std::uint64_t>(call_.element_size, 1);
    return segment == 0 ? 0 : std::max(element, segment - segment % element);
  }

  Call call_;
  bool fixed_order_;
  Obstacles obstacles_;
  Scene scene_;
};

}  // namespace

std::string_view name_of(Origin origin) {
  constexpr auto names =
      std::to_array<std::string_view>({"auto", "variable", "hint", "reproducible"});
  return names[static_cast<std::size_t>(origin)];
}

bool chooses_host(const Policy& policy, std::optional<Preference> hint, Collective collective) {
  return hint.value_or(policy.preferences[index_of(collective)]).host &&
         !must_reproduce(policy, collective);
}

Choice choose(const Policy& policy, std::optional<Preference> hint, const Layout& layout,
              const Call& call) {
  const Preference preference = hint.value_or(policy.preferences[index_of(call.collective)]);
  Choice choice{.origin = hint ? Origin::hint : Origin::variable};
  if (chooses_host(policy, hint, call.collective)) return choice;

  const Forecaster forecaster(policy, layout, call);
  const Algorithm* algorithm = preference.algorithm;
  if (algorithm == nullptr || !forecaster.keeps_order(*algorithm)) {
    algorithm = nullptr;
    choice.origin =
        must_reproduce(policy, call.collective) ? Origin::reproducible : Origin::automatic;
  } else if (const auto [fallback, substitute] = forecaster.obstacles().detour(*algorithm);
             fallback != nullptr) {
    choice.asked = algorithm;
    choice.fallbacks.push_back(fallback);
    algorithm = substitute;
  }

  const Candidate tuned = algorithm != nullptr ? forecaster.tune(*algorithm) : forecaster.fastest();
  choice.algorithm = tuned.algorithm;
  choice.parameters = tuned.parameters;
  choice.segment = tuned.segment;
  return choice;
}

std::vector<Candidate> candidates(const Policy& policy, const Layout& layout, const Call& call) {
  const Forecaster forecaster(policy, layout, call);
  std::vector<Candidate> all;
  for (const Algorithm& algorithm : algorithms_of(call.collective))
    if (forecaster.fits(algorithm)) all.push_back(forecaster.tune(algorithm));
  // Ties go by the registry's order, as in a choice.
  std::ranges::sort(all, {},
                    [](const Candidate& one) { return std::pair(one.nanoseconds, one.algorithm); });
  return all;
}

}  // namespace ucg
