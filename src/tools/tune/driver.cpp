#include "tools/tune/driver.hpp"

#include <fmt/format.h>

#include <climits>
#include <set>

#include "select/rules/formats.hpp"
#include "tools/perf/workload.hpp"
#include "tools/tune/host.hpp"
#include "tools/tune/progress.hpp"
#include "tools/tune/search.hpp"
#include "util/files.hpp"

namespace ucg::tune {
namespace {

namespace fs = std::filesystem;

Space space_for(Collective collective, Shape allocation, const Options& options) {
  if (allocation.ranks() < 2)
    throw std::runtime_error(
        "tuning takes two ranks or more: start ucg_tune with mpirun, or with -n");
  const std::uint64_t most = perf::most_bytes(collective, allocation.ranks());
  if (options.max_size > most)
    throw std::runtime_error(fmt::format("--max-size: {} on {} ranks takes at most {} bytes",
                                         traits_of(collective).name, allocation.ranks(), most));
  const std::uint64_t size =
      options.max_size.value_or(std::min(options.usual_max_sizes[index_of(collective)], most));
  Space space(collective, allocation, size, options.for_host && host::knows_only_ranks);
  if (options.guidelines) space.shapes = {allocation};
  return space;
}

class Driver {
 public:
  Driver(const Options& options, const perf::Stopwatch& clock, Workers& workers,
         Measurements& measurements)
      : options_(options),
        clock_(clock),
        workers_(workers),
        measurements_(measurements),
        file_(options.measurements) {
    for (const Collective collective : options.collectives)
      searches_.try_emplace(collective, space_for(collective, workers.allocation(), options),
                            measurements.tables[collective],
                            options.exhaustive || options.guidelines);
  }

  // Returns false if the time ran out.
  bool run() {
    Progress progress;
    for (bool busy = true; std::exchange(busy, false);) {
      // Collectives take turns, so that a time limit leaves none out.
      for (auto& [collective, search] : searches_) {
        const perf::Stopwatch fitting;
        const std::vector<Assignment> round = pack(collective, search.wanted());
        longest_fit_ = std::max(longest_fit_, fitting.microseconds() / 1e6);
        if (round.empty()) continue;
        if (seconds_left() <= 0) return false;
        const Point& point = round.front().point;
        progress.show(fraction_done(),
                      fmt::format("{}, {} bytes on {}x{}", traits_of(collective).name, point.bytes,
                                  point.shape.nodes, point.shape.ranks_per_node));
        if (!measure(round)) return false;
        busy = true;
      }
    }
    return true;
  }

  void print_effort() const {
    for (const auto& [collective, search] : searches_)
      fmt::print("{}: measured {} of {} points{}\n", traits_of(collective).name, search.measured(),
                 search.space().points().size(), search.has_converged() ? ", and converged" : "");
    if (widest_round_ > 1)
      fmt::print("Up to {} points ran side by side, on disjoint nodes.\n", widest_round_);
    for (const auto& [collective, algorithm] : wrong_)
      fmt::print("The host gave a wrong result in {} ({}), so no rule chooses that.\n",
                 traits_of(collective).name, algorithm);
  }

 private:
  // The last fits must be done within the limit too.
  double seconds_left() const {
    constexpr double to_finish = 0.5;
    return options_.seconds - clock_.microseconds() / 1e6 - to_finish -
           2 * longest_fit_ * static_cast<double>(searches_.size());
  }

  double fraction_done() const {
    double points = 0;
    for (const auto& [collective, search] : searches_)
      points += search.has_converged()
                    ? 1
                    : static_cast<double>(search.measured()) / static_cast<double>(search.budget());
    return std::max(points / static_cast<double>(searches_.size()),
                    clock_.microseconds() / 1e6 / options_.seconds);
  }

  // The most urgent points that fit beside each other.
  std::vector<Assignment> pack(Collective collective, const std::vector<Point>& wanted) const {
    // More would be chosen by a model that knows nothing of the others.
    constexpr std::size_t most_at_once = 16;
    std::vector<Assignment> round;
    std::uint32_t used = 0;
    for (const Point& point : wanted)
      if (used + point.shape.nodes <= workers_.allocation().nodes && round.size() < most_at_once)
        round.push_back({collective, point, std::exchange(used, used + point.shape.nodes)});
    return round;
  }

  // Returns false if some point was cut short.
  bool measure(const std::vector<Assignment>& round) {
    widest_round_ = std::max(widest_round_, round.size());
    const std::vector<std::vector<Timing>> results = workers_.measure(round, seconds_left());
    bool whole = true;
    for (std::size_t i = 0; i < round.size(); ++i) whole &= record(round[i], results[i]);
    for (const auto& [collective, algorithm] : wrong_)
      for (auto& [point, timings] : measurements_.tables[collective]) timings.erase(algorithm);
    if (measurements_.empty()) return whole;
    if (const std::string news = file_.write(measurements_.csv()); !news.empty())
      fmt::print(stderr, "ucg_tune: {}\n", printable(news));
    return whole;
  }

  bool record(const Assignment& assignment, const std::vector<Timing>& results) {
    const Collective collective = assignment.collective;
    if (results.front().microseconds < 0)
      throw std::runtime_error(fmt::format("the host's own choice gives a wrong result in {}",
                                           traits_of(collective).name));
    if (results.front().microseconds == 0) return false;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::string& algorithm = workers_.algorithms(collective)[i];
      if (results[i].microseconds < 0) wrong_.emplace(collective, algorithm);
      if (results[i].microseconds > 0)
        measurements_.tables[collective][assignment.point][algorithm] = results[i];
    }
    return true;
  }

  const Options& options_;
  const perf::Stopwatch& clock_;
  Workers& workers_;
  Measurements& measurements_;
  ResultFile file_;
  std::map<Collective, Search> searches_;
  std::set<std::pair<Collective, std::string>> wrong_;
  double longest_fit_ = 0;
  std::size_t widest_round_ = 0;
};

}  // namespace

Measurements open_measurements(const Options& options) {
  if (options.guidelines) fs::create_directories(options.output);
  require_writable(options.guidelines ? fs::path(options.output) / "trial"
                                      : fs::path(options.output));
  require_writable(options.measurements);

  const char* target = options.for_host ? host::name : "ucg";
  Measurements fresh{this_machine(), options.guidelines ? "guidelines" : target};
  if (!options.resume || !fs::exists(options.measurements)) return fresh;
  Measurements kept = Measurements::read(options.measurements);
  if (kept.tables.empty()) return fresh;
  if (kept.machine != fresh.machine || kept.target != fresh.target)
    throw std::runtime_error(
        fmt::format("cannot resume: {} is of {} on '{}', but this run is of {} on '{}'",
                    options.measurements, kept.target, kept.machine, fresh.target, fresh.machine));
  return kept;
}

void run_driver(const Options& options, const perf::Stopwatch& since_start, Workers& workers,
                Measurements& measurements) {
  Driver driver(options, since_start, workers, measurements);
  const bool finished = driver.run();
  driver.print_effort();
  if (!finished) fmt::print("The time limit ended the search; --resume goes on with it.\n");
}

}  // namespace ucg::tune
