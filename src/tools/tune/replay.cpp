#include "tools/tune/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "tools/tune/model.hpp"
#include "tools/tune/search.hpp"

namespace ucg::tune {
namespace {

double slowdown(const Space& space, const Table& exhaustive, const Table& seen,
                const std::function<std::string(const Point&)>& choice_at) {
  double sum = 0;
  double count = 0;
  for (const Point& point : space.points()) {
    if (seen.contains(point)) continue;
    const Timings& timings = exhaustive.at(point);
    const auto chosen = timings.find(choice_at(point));
    const double time =
        (chosen != timings.end() ? chosen->second : timings.at(baseline)).microseconds;
    double best = time;
    for (const auto& [algorithm, timing] : timings) best = std::min(best, timing.microseconds);
    sum += std::log(time / best);
    ++count;
  }
  return count > 0 ? std::exp(sum / count) : 1;
}

double slowdown_of_model(const Space& space, const Table& exhaustive, const Table& seen) {
  const Model model(space, seen);
  // As in a run, a candidate becomes a rule only if it then beats the baseline.
  return slowdown(space, exhaustive, seen, [&](const Point& point) -> std::string {
    const Timings& timings = exhaustive.at(point);
    const auto chosen = timings.find(model.verdict(point, Trust::mean).algorithm);
    return chosen != timings.end() && beats(chosen->second, timings.at(baseline)) ? chosen->first
                                                                                  : baseline;
  });
}

}  // namespace

Replay replay(Collective collective, const Table& exhaustive, bool in_blocks) {
  const Space space = space_of(collective, exhaustive, in_blocks);
  std::vector<Point> points = space.points();
  if (!std::ranges::all_of(points, [&](const Point& point) { return exhaustive.contains(point); }))
    throw std::runtime_error(
        fmt::format("the measurements of {} are not from a whole run with --exhaustive",
                    traits_of(collective).name));
  Table seen;
  Search search(space, seen, false);
  for (std::vector<Point> wanted; !(wanted = search.wanted()).empty();)
    seen.insert(*exhaustive.find(wanted.front()));

  constexpr int draws = 10;
  double random = 1;
  std::minstd_rand dice;
  for (int draw = 0; draw < draws; ++draw) {
    std::ranges::shuffle(points, dice);
    Table drawn;
    for (const Point& point : std::span(points).first(seen.size()))
      drawn.insert(*exhaustive.find(point));
    random *= std::pow(slowdown_of_model(space, exhaustive, drawn), 1.0 / draws);
  }
  return {points.size(), seen.size(), slowdown_of_model(space, exhaustive, seen), random,
          slowdown(space, exhaustive, seen, [](const Point&) { return baseline; })};
}

}  // namespace ucg::tune
