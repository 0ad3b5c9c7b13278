#include "tools/tune/search.hpp"

#include <algorithm>
#include <cmath>

#include "tools/tune/model.hpp"

namespace ucg::tune {
namespace {

// Three sizes on the whole allocation, where the job will run, and on the smallest and a middle
// shape.
std::vector<Point> seeds_of(const Space& space) {
  const std::vector<Point> points = space.points();
  std::vector<Point> seeds;
  for (const std::size_t shape : {2, 0, 1}) {
    for (const std::size_t size : {0, 2, 1}) {
      const Point point{space.shapes[(space.shapes.size() - 1) * shape / 2],
                        space.sizes[(space.sizes.size() - 1) * size / 2]};
      if (std::ranges::count(seeds, point) == 0 && std::ranges::binary_search(points, point))
        seeds.push_back(point);
    }
  }
  return seeds;
}

}  // namespace

Search::Search(Space space, const Table& table, bool exhaustive)
    : space_(std::move(space)), table_(table), exhaustive_(exhaustive), seeds_(seeds_of(space_)) {
  const std::size_t points = space_.points().size();
  budget_ = exhaustive ? points : std::max(points / 4, seeds_.size());
}

std::size_t Search::measured() const {
  return std::ranges::count_if(space_.points(),
                               [this](const Point& point) { return table_.contains(point); });
}

bool Search::has_converged() const {
  constexpr std::size_t least_rounds = 5;
  constexpr std::size_t calm_rounds = 3;
  constexpr double calm = 0.005;
  if (mean_doubts_.size() < least_rounds) return false;
  for (std::size_t round = mean_doubts_.size() - calm_rounds; round < mean_doubts_.size(); ++round)
    if (std::abs(mean_doubts_[round] - mean_doubts_[round - 1]) > calm * mean_doubts_[round])
      return false;
  return true;
}

std::vector<Point> Search::wanted() {
  const auto unmeasured = [this](std::vector<Point> points) {
    std::erase_if(points, [this](const Point& point) { return table_.contains(point); });
    return points;
  };
  if (std::vector<Point> seeds = unmeasured(seeds_); !seeds.empty()) return seeds;
  std::vector<Point> points = unmeasured(space_.points());
  if (exhaustive_) return points;
  if (measured() >= budget_ || has_converged()) return {};

  const Model model(space_, table_);
  std::map<Point, double> doubts;
  double sum = 0;
  for (const Point& point : space_.points()) sum += doubts[point] = model.doubt(point);
  mean_doubts_.push_back(sum / static_cast<double>(doubts.size()));
  std::ranges::stable_sort(points, std::greater(),
                           [&](const Point& point) { return doubts[point]; });
  points.resize(budget_ - measured());
  return points;
}

}  // namespace ucg::tune
