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
  const std::uint64_t most = perf::most_bytes(collective, allocation.ranks());
  if (options.max_size > most)
    throw std::runtime_error(fmt::format("--max-size: {} on {} ranks takes at most {} bytes",
                                         traits_of(collective).name, allocation.ranks(), most));
  const std::uint64_t size = options.max_size.value_or(std::min(usual_max_size, most));
  Space space(collective, allocation, size, options.for_host && host::knows_only_ranks);
  if (options.guidelines) space.shapes = {allocation};
  return space;
}

class Driver {
 public:
  Driver(const Options& options, const JobPoints* job, const perf::Stopwatch& clock,
         Workers& workers, Measurements& measurements)
      : options_(options),
        clock_(clock),
        workers_(workers),
        measurements_(measurements),
        file_(options.measurements) {
    if (job != nullptr) {
      for (const auto& [collective, space] : job->spaces())
        searches_.try_emplace(collective, space, measurements.tables[collective], true);
      return;
    }
    for (const Collective collective : options.collectives)
      searches_.try_emplace(collective, space_for(collective, workers.allocation(), options),
                            measurements.tables[collective],
                            options.exhaustive || options.guidelines);
  }

  // Returns false if the time ran out.
  bool search() {
    // The repeats need their share.
    reserve_ = options_.guidelines ? 0 : options_.seconds / 4;
    Progress progress;
    for (bool busy = true; std::exchange(busy, false);) {
      // Collectives take turns, so that a time limit leaves none out.
      for (auto& [collective, search] : searches_) {
        const perf::Stopwatch fitting;
        std::vector<Assignment> wanted;
        for (const Point& point : search.wanted()) wanted.push_back({collective, point, 0});
        const std::vector<Assignment> round = take_round(wanted);
        longest_fit_ = std::max(longest_fit_, fitting.microseconds() / 1e6);
        if (round.empty()) continue;
        if (seconds_left() <= 0) return false;
        const Point& point = round.front().point;
        progress.show(fraction_done(),
                      fmt::format("{}, {} bytes on {}x{}", traits_of(collective).name, point.bytes,
                                  point.shape.nodes, point.shape.ranks_per_node));
        if (!measure(round, measurements_.tables)) return false;
        busy = true;
      }
    }
    return true;
  }

  // Returns false if the time ran out. The largest gains come first, a few at a time.
  bool repeat() {
    constexpr std::size_t at_a_time = 32;
    reserve_ = 0;
    std::vector<std::pair<double, Assignment>> winners;
    for (const auto& [collective, search] : searches_) {
      const std::vector<std::string>& names = workers_.algorithms(collective);
      for (const auto& [point, verdict] :
           likely_verdicts(search.space(), measurements_.tables[collective], Trust::mean))
        if (const auto name = std::ranges::find(names, verdict.algorithm); name != names.end())
          winners.push_back(
              {verdict.speedup,
               {collective, point, 0, static_cast<std::uint32_t>(name - names.begin())}});
    }
    std::ranges::stable_sort(winners, std::greater(), [](const auto& it) { return it.first; });
    winners_ = winners.size();
    Progress progress;
    for (std::size_t first = 0; first < winners.size(); first += at_a_time) {
      progress.show(static_cast<double>(first) / static_cast<double>(winners.size()),
                    "measuring the winners again");
      for (std::size_t run = 0; run < measurements_.repeats.size(); ++run) {
        std::vector<Assignment> due;
        for (std::size_t i = first; i < std::min(first + at_a_time, winners.size()); ++i)
          if (is_due(winners[i].second, run)) due.push_back(winners[i].second);
        while (!due.empty())
          if (seconds_left() <= 0 || !measure(take_round(due), measurements_.repeats.at(run)))
            return false;
      }
    }
    return true;
  }

  void print_effort() const {
    for (const auto& [collective, search] : searches_)
      fmt::print("{}: measured {} of {} points{}\n", traits_of(collective).name, search.measured(),
                 search.space().points().size(), search.has_converged() ? ", and converged" : "");
    std::size_t held = 0;
    for (const auto& [collective, search] : searches_)
      held += repeated_verdicts(collective, measurements_).size();
    if (winners_ > 0)
      fmt::print("Of {} likely wins, {} held when they were measured twice more.\n", winners_,
                 std::min(held, winners_));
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
    return options_.seconds - clock_.microseconds() / 1e6 - to_finish - reserve_ -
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

  // Takes out the most urgent that fit beside each other.
  std::vector<Assignment> take_round(std::vector<Assignment>& wanted) const {
    // More would be chosen by a model that knows nothing of the others.
    constexpr std::size_t most_at_once = 16;
    std::vector<Assignment> round;
    std::vector<Assignment> rest;
    std::uint32_t used = 0;
    for (Assignment next : wanted) {
      const std::uint32_t nodes = next.point.shape.nodes;
      const bool fits = used + nodes <= workers_.allocation().nodes && round.size() < most_at_once;
      if (fits) next.first_node = std::exchange(used, used + nodes);
      (fits ? round : rest).push_back(next);
    }
    wanted = std::move(rest);
    return round;
  }

  // Unless it has been measured in this run already, or has lost in the one before.
  bool is_due(const Assignment& winner, std::size_t run) const {
    const std::string& name = workers_.algorithms(winner.collective)[winner.challenger];
    const auto timings_in = [&](std::size_t its_run) -> const Timings* {
      const Table& table = measurements_.repeats.at(its_run)[winner.collective];
      const auto found = table.find(winner.point);
      return found != table.end() && found->second.contains(name) && !is_disturbed(found->second)
                 ? &found->second
                 : nullptr;
    };
    if (timings_in(run) != nullptr) return false;
    const Timings* before = run > 0 ? timings_in(run - 1) : nullptr;
    return run == 0 || (before != nullptr && beats(before->at(name), before->at(baseline)));
  }

  // Returns false if some point was cut short.
  bool measure(const std::vector<Assignment>& round, std::map<Collective, Table>& tables) {
    widest_round_ = std::max(widest_round_, round.size());
    const std::vector<std::vector<Timing>> results = workers_.measure(round, seconds_left());
    bool whole = true;
    for (std::size_t i = 0; i < round.size(); ++i) whole &= record(round[i], results[i], tables);
    for (const auto& [collective, algorithm] : wrong_)
      for (auto& [point, timings] : measurements_.tables[collective]) timings.erase(algorithm);
    if (measurements_.empty()) return whole;
    if (const std::string news = file_.write(measurements_.csv()); !news.empty())
      fmt::print(stderr, "ucg_tune: {}\n", printable(news));
    return whole;
  }

  bool record(const Assignment& assignment, const std::vector<Timing>& results,
              std::map<Collective, Table>& tables) {
    const Collective collective = assignment.collective;
    if (results.front().microseconds < 0)
      throw std::runtime_error(fmt::format("the host's own choice gives a wrong result in {}",
                                           traits_of(collective).name));
    if (results.front().microseconds == 0) return false;
    tables[collective].erase(assignment.point);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::string& algorithm = workers_.algorithms(collective)[i];
      if (results[i].microseconds < 0) wrong_.emplace(collective, algorithm);
      if (results[i].microseconds > 0) tables[collective][assignment.point][algorithm] = results[i];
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
  double longest_fit_ = 0, reserve_ = 0;
  std::size_t widest_round_ = 0, winners_ = 0;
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
  kept.has_repeats = true;
  return kept;
}

void run_driver(const Options& options, const JobPoints* job, const perf::Stopwatch& since_start,
                Workers& workers, Measurements& measurements) {
  Driver driver(options, job, since_start, workers, measurements);
  bool finished = driver.search();
  if (!options.guidelines && !measurements.is_disturbed()) finished &= driver.repeat();
  driver.print_effort();
  if (!finished) fmt::print("The time limit ended the search; --resume goes on with it.\n");
}

}  // namespace ucg::tune
