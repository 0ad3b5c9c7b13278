#include "tools/tune/job_points.hpp"

#include <fmt/core.h>

#include <set>
#include <stdexcept>

#include "tools/perf/workload.hpp"
#include "util/printable.hpp"

namespace ucg::tune {
namespace {

// A report that does not tell the nodes is taken to have filled them one by one.
Shape shape_of(const HotSpot& spot, Shape allocation) {
  const auto share = [&spot](Rank parts) { return (spot.ranks + parts - 1) / parts; };
  const Rank nodes = spot.nodes != 0 ? spot.nodes : share(allocation.ranks_per_node);
  return {nodes, share(nodes)};
}

// Empty if nothing is in the way.
std::string obstacle_to(const HotSpot& spot, Shape allocation, bool in_blocks,
                        const Options& options) {
  const std::optional<Collective> collective = find_collective(spot.collective);
  const Shape shape = shape_of(spot, allocation);
  if (!collective) return "it has no algorithms to choose from";
  if (const char* why = obstacle(*collective, options)) return std::string("it ") + why;
  if (spot.ranks == 1) return "one rank sends nothing";
  if (shape.nodes > allocation.nodes || shape.ranks_per_node > allocation.ranks_per_node)
    return fmt::format("it needs {} nodes of {} ranks", shape.nodes, shape.ranks_per_node);
  if (in_blocks && shape.nodes > 1 && shape.ranks_per_node != allocation.ranks_per_node)
    return "the host's rules cannot tell its placement";
  const std::uint64_t most =
      std::min(options.max_size.value_or(UINT64_MAX), perf::most_bytes(*collective, shape.ranks()));
  if (spot.min_bytes > most) return fmt::format("it is longer than {} bytes", most);
  return {};
}

// Both ends of a range, and each doubling between them.
std::set<std::uint64_t> sizes_between(std::uint64_t least, std::uint64_t most) {
  const auto in_elements = [](std::uint64_t bytes) {
    return std::max<std::uint64_t>((bytes + element_bytes - 1) / element_bytes, 1) * element_bytes;
  };
  std::set<std::uint64_t> sizes{in_elements(most)};
  for (std::uint64_t size = in_elements(least); size < most; size *= 2) sizes.insert(size);
  return sizes;
}

}  // namespace

JobPoints::JobPoints(const Options& options, Shape allocation, bool in_blocks)
    : all_seconds_(options.job.seconds) {
  for (const HotSpot& spot : options.job.spots) {
    const std::string subject =
        fmt::format("{:.40} on {} ranks, which has {:.0f}% of the time", printable(spot.collective),
                    spot.ranks, 100 * spot.seconds / all_seconds_);
    const std::string why = obstacle_to(spot, allocation, in_blocks, options);
    const std::optional<Collective> collective = find_collective(spot.collective);
    if (!why.empty() || !collective) {
      fmt::print("Cannot tune {}: {}.\n", subject, why);
      continue;
    }
    const Shape shape = shape_of(spot, allocation);
    const Geometry geometry = traits_of(*collective).geometry;
    const bool knows_size = geometry != Geometry::private_counts || spot.max_bytes > 0;
    const std::uint64_t most =
        std::min({options.max_size.value_or(knows_size ? UINT64_MAX : usual_max_size),
                  knows_size ? spot.max_bytes : UINT64_MAX,
                  perf::most_bytes(*collective, shape.ranks()) / element_bytes * element_bytes});
    if (!knows_size)
      fmt::print("The report gives no size for {}, so sizes up to {} bytes are tuned.\n", subject,
                 most);
    Entry& entry = entries_.emplace_back(spot, *collective, std::vector<Point>(), knows_size);
    for (const std::uint64_t size : sizes_between(spot.min_bytes, most))
      entry.points.push_back({shape, geometry == Geometry::none ? 0 : size});
  }
  if (entries_.empty()) throw std::runtime_error("nothing in the report can be tuned here");
}

std::map<Collective, Space> JobPoints::spaces() const {
  std::map<Collective, std::vector<Point>> points;
  for (const Entry& entry : entries_)
    std::ranges::copy(entry.points, std::back_inserter(points[entry.collective]));
  std::map<Collective, Space> spaces;
  for (const auto& [collective, its_points] : points) spaces.emplace(collective, its_points);
  return spaces;
}

void JobPoints::print_gain(const Measurements& measurements) const {
  constexpr std::string_view line = "{:<21} {:>6} {:>19} {:>10} {:>9}\n";
  fmt::print("\nFor the job of the report, apart from its waiting:\n");
  fmt::print(line, "collective", "ranks", "bytes", "seconds", "speed-up");
  double saved = 0;
  for (const auto& [spot, collective, points, knows_size] : entries_) {
    const Verdicts verdicts = repeated_verdicts(collective, measurements);
    double share = 0;  // of its time, that will remain
    for (const Point& point : points) {
      const auto found = verdicts.find(point);
      share += 1 / (found != verdicts.end() ? found->second.speedup : 1) /
               static_cast<double>(points.size());
    }
    if (knows_size) saved += spot.seconds * std::max(0.0, 1 - share);
    fmt::print(line, spot.collective, spot.ranks,
               knows_size ? fmt::format("{}-{}", spot.min_bytes, spot.max_bytes) : "unknown",
               fmt::format("{:.6f}", spot.seconds),
               knows_size ? fmt::format("{:.2f}x", 1 / share) : "-");
  }
  fmt::print(
      "Where the sizes are known, the rules should save {:.6f} s of its {:.6f} s ({:.0f}%).\n",
      saved, all_seconds_, 100 * saved / all_seconds_);
}

}  // namespace ucg::tune
