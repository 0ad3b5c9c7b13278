// Every algorithm passes the verifier, on layouts and with parameters that RapidCheck draws.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "algorithms/verifier/verifier.hpp"

namespace ucg {
namespace {

// At full size from the first case on.
std::uint32_t draw(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

std::uint32_t draw_radix() { return draw(2, draw(0, 3) == 0 ? 70 : 5); }

std::vector<Place> draw_places() {
  const Rank ranks = draw(1, 64);
  const bool even = draw(0, 1) == 0;
  const bool shuffled = draw(0, 2) == 0;
  std::vector<Place> places;
  const Rank even_size = draw(1, std::min(ranks, 16U));
  for (std::uint64_t node = 0; places.size() < ranks - (even ? ranks % even_size : 0); ++node)
    for (Rank left = even ? even_size : draw(1, 16); left > 0 && places.size() < ranks; --left)
      places.push_back({node, static_cast<std::int32_t>(draw(0, 3)) - 1});
  for (Rank rank = 1; shuffled && rank < places.size(); ++rank)
    std::swap(places[rank], places[draw(0, rank)]);
  return places;
}

std::optional<Fault> prove(const Algorithm& algorithm, Trial trial, std::uint32_t seed) {
  if (!can_build(algorithm, trial.layout)) return std::nullopt;
  trial.parameters = with_drawn_stages(algorithm, trial.layout, trial.parameters, seed);
  return verify(algorithm, trial, build_schedules(algorithm, trial));
}

void verify_a_trial(Collective collective) {
  const Layout layout(draw_places());
  const Trial trial{layout,
                    draw(0, layout.size() - 1),
                    static_cast<InPlace>(draw(0, 2)),
                    {.degrees = {draw_radix(), draw_radix(), draw_radix(), draw_radix()},
                     .radix = draw_radix(),
                     .rank_order = draw(0, 1) == 0,
                     .node_radix = draw_radix(),
                     .leaders = draw(1, 20),
                     .blocks = draw(1, 20)}};
  for (const Algorithm& algorithm : algorithms_of(collective)) {
    if (const auto fault = prove(algorithm, trial, draw(0, 1000)))
      RC_FAIL(std::string(algorithm.name) + ", rank " + std::to_string(fault->rank) + ": " +
              fault->what);
  }
}

class EveryAlgorithm : public testing::TestWithParam<Collective> {};

TEST_P(EveryAlgorithm, IsProvedOnDrawnLayouts) {
  EXPECT_TRUE(rc::check([] { verify_a_trial(GetParam()); }));
}

TEST_P(EveryAlgorithm, IsProvedAtEveryRootOfSmallGroups) {
  for (const Algorithm& algorithm : algorithms_of(GetParam())) {
    const Verdict verdict = sweep(algorithm, 8);
    EXPECT_EQ(verdict.fault, std::nullopt) << algorithm.name;
    EXPECT_EQ(verdict.ranks, 8U) << algorithm.name;
  }
}

TEST_P(EveryAlgorithm, TakesTheLargestDegrees) {
  constexpr std::uint32_t most = std::numeric_limits<std::uint32_t>::max();
  const Layout layout(std::vector<Place>{{0, 0}, {0, 0}, {0, 1}, {1, 0}, {2, 0}});
  const Trial trial{layout, 4, InPlace::none, {{most, most, most, most}}};
  for (const Algorithm& algorithm : algorithms_of(GetParam()))
    EXPECT_FALSE(prove(algorithm, trial, 0)) << algorithm.name;
}

INSTANTIATE_TEST_SUITE_P(Of, EveryAlgorithm, testing::ValuesIn(all_collectives),
                         [](const auto& of) { return std::string(traits_of(of.param).name); });

}  // namespace
}  // namespace ucg
