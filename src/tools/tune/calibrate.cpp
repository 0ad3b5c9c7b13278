#include "tools/tune/calibrate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tools/tune/conclusions.hpp"
#include "tools/tune/fit.hpp"
#include "tools/tune/job_layout.hpp"
#include "util/files.hpp"

namespace ucg::tune {
namespace {

constexpr double most_seconds = 45;
// Links and adapters show on a few nodes, and rings on many would use up the time.
constexpr std::uint32_t most_nodes = 16;

// The network alone, a node alone, and ranks that share an adapter.
std::set<Shape> shapes_in(Shape allocation) {
  std::set<Shape> shapes = {{std::min(allocation.nodes, most_nodes), 1},
                            {1, allocation.ranks_per_node},
                            {std::min(allocation.nodes, 2U), allocation.ranks_per_node}};
  std::erase_if(shapes, [](Shape shape) { return shape.ranks() < 2; });
  if (shapes.empty())
    throw std::runtime_error(
        "calibrating takes two ranks or more: start ucg_tune with mpirun, or with -n");
  return shapes;
}

void observe(Workers& workers, const Assignment& assignment, double seconds,
             std::vector<Observation>& observations) {
  const Collective collective = assignment.collective;
  const Point& point = assignment.point;
  const std::vector<Timing> timings = workers.measure({assignment}, seconds).front();
  const auto layout = std::make_shared<const Layout>(workers.layout_of(point.shape));
  const Call call{collective, point.bytes, traits_of(collective).reduces ? element_bytes : 1};
  for (std::size_t index = 0; index < timings.size(); ++index)
    if (timings[index].microseconds > 0)
      observations.push_back({layout, call,
                              find_algorithm(collective, workers.algorithms(collective)[index]),
                              timings[index].microseconds});
}

std::vector<Observation> observe_all(const Options& options, const perf::Stopwatch& clock,
                                     Workers& workers) {
  const auto seconds_left = [&] {
    return std::min(options.seconds, most_seconds) - (clock.microseconds() / 1e6);
  };
  std::vector<Observation> observations;
  constexpr std::uint64_t growth = 4;
  for (std::uint64_t bytes = 16; bytes <= options.max_size.value_or(4U << 20U); bytes *= growth) {
    const double before = seconds_left();
    for (const Shape shape : shapes_in(workers.allocation()))
      for (const Collective collective : options.collectives)
        observe(workers, {collective, {shape, bytes}, 0}, seconds_left(), observations);
    if (growth * (before - seconds_left()) > seconds_left()) break;
  }
  if (observations.empty()) throw std::runtime_error("the time limit left no time to measure");
  return observations;
}

double median_error(const Policy& policy, std::span<const Observation> observations) {
  std::vector<double> errors;
  for (const Observation& it : observations)
    errors.push_back(std::abs(std::log(forecast_ratio(policy, it))));
  return 100 * std::expm1(perf::median(errors));
}

}  // namespace

std::vector<std::string> calibration_contenders(Collective collective) {
  if (collective == Collective::allreduce) return {"recursive_doubling", "ring"};
  return {"binomial", "chain"};
}

void calibrate(const Options& options, const perf::Stopwatch& since_start, Workers& workers) {
  require_writable(options.output);
  const std::optional<RuleSet> kept = written_by_tuner(options.output);
  if (!kept && std::filesystem::exists(options.output))
    throw std::runtime_error(fmt::format(
        "{} is not as ucg_tune wrote it, so it stays as it is. Name another file, and copy "
        "\"version\" and \"model\" from that",
        printable(options.output)));

  const std::vector<Observation> observations = observe_all(options, since_start, workers);
  const Policy& before = job_settings().policy;
  Policy after = before;
  after.calibration = fit(before, observations);
  for (std::size_t index = 0; index < constants.size(); ++index)
    if (after.calibration[index] != 0)
      fmt::print("{:<20} {:>9}\n", constants[index].name, after.calibration[index]);
  fmt::print(
      "\nOver {} times up to {} bytes, the median forecast is off by {:.0f}%; it was {:.0f}%.\n",
      observations.size(), observations.back().call.bytes, median_error(after, observations),
      median_error(before, observations));
  write_atomically(options.output, own_rules_json(kept ? kept->rules : std::vector<Rule>(),
                                                  this_machine(), after.calibration));
  print_use_of_rules(options.output);
}

}  // namespace ucg::tune
