#include "tools/tune/model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ucg::tune {
namespace {

// How much slower than this a loser is does not matter, and would only distract the forests.
const double worst_regret = std::log(8.0);

Features features_of(const Point& point) {
  return {std::log2(point.shape.nodes), std::log2(point.shape.ranks_per_node),
          std::log2(static_cast<double>(point.bytes) + 1),
          std::has_single_bit(point.shape.ranks()) ? 1.0 : 0.0};
}

double regret_of(const std::string& algorithm, const Timings& timings) {
  const auto own = timings.find(algorithm);
  if (own == timings.end()) return worst_regret;
  double best = own->second.microseconds;
  for (const auto& [other, timing] : timings) best = std::min(best, timing.microseconds);
  return std::min(worst_regret, std::log(own->second.microseconds / best));
}

}  // namespace

Model::Model(const Space& space, const Table& table) : table_(table) {
  std::set<std::string> algorithms;
  std::vector<Features> samples;
  for (const auto& [point, timings] : table) {
    samples.push_back(features_of(point));
    for (const auto& [algorithm, timing] : timings)
      if (!is_variant(algorithm)) algorithms.insert(algorithm);
  }
  ran_everywhere_ = algorithms;
  for (const auto& entry : table) {
    const auto is_missing = [&](const std::string& name) { return !entry.second.contains(name); };
    std::erase_if(ran_in_.try_emplace(entry.first.shape, algorithms).first->second, is_missing);
    std::erase_if(ran_everywhere_, is_missing);
  }
  const std::vector<Point> points = space.points();
  std::vector<Features> queries(points.size());
  std::ranges::transform(points, queries.begin(), features_of);

  for (const std::string& algorithm : algorithms) {
    std::vector<double> targets;
    for (const auto& [point, timings] : table) targets.push_back(regret_of(algorithm, timings));
    const std::vector<Estimate> estimates = regress(samples, targets, queries);
    for (std::size_t i = 0; i < points.size(); ++i) regrets_[points[i]][algorithm] = estimates[i];
  }
}

// One that does not fit every shape must have been seen to fit this one.
bool Model::may_run(const std::string& algorithm, Shape shape) const {
  const auto here = ran_in_.find(shape);
  return (here != ran_in_.end() ? here->second : ran_everywhere_).contains(algorithm);
}

double Model::doubt(const Point& point) const {
  double sum = 0;
  double weights = 0;
  for (const auto& [algorithm, regret] : regrets_.at(point)) {
    const double weight = std::exp(-10 * regret.mean);
    sum += weight * regret.variance;
    weights += weight;
  }
  return sum / weights;
}

Verdict Model::verdict(const Point& point, Trust trust) const {
  const auto& regrets = regrets_.at(point);
  const auto measured = table_.find(point);
  const auto timing_of = [&](const std::string& algorithm) {
    if (measured != table_.end()) return measured->second.at(algorithm);
    const Estimate& regret = regrets.at(algorithm);
    return Timing{std::exp(regret.mean),
                  trust == Trust::agreement ? std::sqrt(regret.variance) : 0};
  };
  const Timing usual = timing_of(baseline);
  Verdict best;
  for (const auto& [algorithm, regret] : regrets)
    if (regret.mean < regrets.at(best.algorithm).mean && may_run(algorithm, point.shape) &&
        beats(timing_of(algorithm), usual))
      best = {algorithm, usual.microseconds / timing_of(algorithm).microseconds};
  if (measured == table_.end()) return best;
  // The forests smooth noise away, but what clearly won here stands.
  for (const auto& [algorithm, timing] : measured->second)
    if (beats(timing, usual) && beats(timing, timing_of(best.algorithm)))
      best = {algorithm, usual.microseconds / timing.microseconds};
  return best;
}

}  // namespace ucg::tune
