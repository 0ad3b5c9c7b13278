// One rank of ucg_perf. It is built for each MPI, and started by the front.
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "reduce/kernels.hpp"
#include "tools/command_line.hpp"
#include "tools/perf/benchmark.hpp"
#include "tools/perf/calls.hpp"
#include "tools/perf/floor.hpp"
#include "tools/perf/job.hpp"
#include "tools/perf/plot.hpp"
#include "tools/perf/statistics.hpp"
#include "tools/worker.h"

namespace ucg::perf {
namespace {

// Such as "Open MPI v4.1.4" or "MPICH Version: 4.0.2".
std::string host_library() {
  std::string text = mpi::library_version();
  text.resize(std::min(text.find(','), text.size()));
  std::ranges::replace(text, '\t', ' ');
  const auto repeats = std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == a; });
  text.erase(repeats.begin(), repeats.end());
  return text;
}

void check_against_job(const Options& options, int ranks) {
  if (options.root >= static_cast<unsigned>(ranks))
    throw tools::UsageError(
        fmt::format("--root: {} ranks have no rank {}", ranks, options.root.value_or(0)));
  const std::uint64_t largest = std::ranges::max(options.sizes);
  for (const Sweep& sweep : options.sweeps)
    if (const std::uint64_t most = most_bytes(sweep.collective, ranks); largest > most)
      throw tools::UsageError(fmt::format("--sizes: {} on {} ranks takes at most {} bytes, not {}",
                                          traits_of(sweep.collective).name, ranks, most, largest));
}

Fields floor_fields(const Floor& floor, double ucg_microseconds) {
  const auto cell = [](double value) { return value > 0 ? Cell(value) : Cell(); };
  return {{"line_us", cell(floor.cache_line), 0, 3},
          {"memcpy_us", cell(floor.memcpy), 0, 3},
          {"ucp_us", cell(floor.ucp), 10, 3},
          {"floor_us", cell(floor.total), 10, 3},
          {"over_floor", floor.total > 0 ? Cell(ucg_microseconds / floor.total) : Cell()}};
}

class Worker {
 public:
  Worker(const Job& job, const Options& options) : job_(job), options_(options) {
    if (options.floor) floor_.emplace(job);
    if (job.rank() != 0) return;
    if (options.plot)
      plot_.emplace(*options.plot,
                    fmt::format("UCG and {}, on {} ranks", host_library(), job.size()));
    sheet_.emplace(options.format, Fields{{"version", UCG_VERSION},
                                          {"mpi", host_library()},
                                          {"ranks", static_cast<std::uint64_t>(job.size())},
                                          {"type", options.type_name},
                                          {"op", options.op_name}});
    for (const Sweep& sweep : options.sweeps) {
      name_width_ = std::max(name_width_, traits_of(sweep.collective).name.size());
      for (const std::string& algorithm : sweep.algorithms)
        algorithm_width_ = std::max(algorithm_width_, algorithm.size());
    }
  }

  // Returns whether all of UCG's results were right.
  bool run() {
    const std::size_t element = type_sizes[options_.type];
    for (const Sweep& sweep : options_.sweeps) {
      if (sweep.collective == Collective::barrier) {
        measure(sweep, 0);
        continue;
      }
      for (const std::uint64_t bytes : options_.sizes)
        measure(sweep, (bytes + element - 1) / element);
    }
    if (sheet_) sheet_->finish();
    if (plot_) plot_->draw();
    return all_right_;
  }

 private:
  void measure(const Sweep& sweep, std::size_t count) {
    Workload workload({sweep.collective, options_.type, options_.op, count,
                       static_cast<unsigned>(job_.rank()), static_cast<unsigned>(job_.size()),
                       options_.root});
    Calls calls(workload);
    const auto ask_for = [&](const std::string& algorithm) {
      ucg_group_set_algorithm(
          ucg_.group(), static_cast<ucg_collective_t>(sweep.collective),
          algorithm.empty() || algorithm == by_settings ? nullptr : algorithm.c_str());
    };

    std::vector<Contender> contenders;
    std::vector<std::string> ran;
    for (const std::string& algorithm : sweep.algorithms) {
      contenders.push_back({[&] { ask_for(algorithm); }, [&] { calls.on_ucg(ucg_); }});
      ask_for(algorithm);
      calls.on_ucg(ucg_);
      ran.emplace_back(ucg_group_last_algorithm(ucg_.group()));
    }
    contenders.push_back({[] {}, [&] { calls.on_host(); }});

    const std::vector<Outcome> outcomes = run_benchmark(workload, contenders, options_);
    const Floor floor = floor_ ? floor_->measure(workload) : Floor();
    for (std::size_t i = 0; i < ran.size(); ++i) {
      // What UCG hands over is the host's to get right.
      all_right_ &= outcomes[i].right || ran[i] == "host";
      Fields row = describe(workload, sweep.algorithms[i], ran[i]);
      append(row, compare(outcomes[i], outcomes.back()));
      if (floor_) append(row, floor_fields(floor, median(outcomes[i].microseconds)));
      if (sheet_) sheet_->add(row);
      if (plot_)
        plot_->add(fmt::format("{} {}", traits_of(sweep.collective).name, sweep.algorithms[i]),
                   workload.block_bytes(), median(outcomes[i].microseconds),
                   median(outcomes.back().microseconds));
    }
  }

  Fields describe(const Workload& workload, const std::string& asked,
                  const std::string& ran) const {
    Fields row = {
        {"collective", std::string(traits_of(workload.shape().collective).name), name_width_},
        {"bytes", workload.block_bytes(), 9}};
    if (!asked.empty()) row.push_back({"asked", asked, algorithm_width_});
    row.push_back({"algorithm", ran, algorithm_width_});
    return row;
  }

  static Fields compare(const Outcome& ucg, const Outcome& host) {
    const char* verdict = ucg.right ? "ok" : "ucg_wrong";
    if (!host.right) verdict = ucg.right ? "host_wrong" : "both_wrong";
    return {{"ucg_us", median(ucg.microseconds), 10, 3},
            {"ucg_iqr", spread(ucg.microseconds), 0, 0},
            {"host_us", median(host.microseconds), 10, 3},
            {"host_iqr", spread(host.microseconds), 0, 0},
            {"ratio", median(host.microseconds) / median(ucg.microseconds), 6},
            {"check", verdict}};
  }

  static void append(Fields& row, const Fields& more) {
    row.insert(row.end(), more.begin(), more.end());
  }

  const Job& job_;
  const Options& options_;
  mpi::Direct ucg_{MPI_COMM_WORLD};
  std::optional<FloorProbe> floor_;
  std::optional<Sheet> sheet_;  // on rank 0
  std::optional<Plot> plot_;    // likewise
  std::size_t name_width_ = 0;
  std::size_t algorithm_width_ = 24;  // holds any that `auto` takes
  bool all_right_ = true;
};

bool run_or_abort(const Job& job, const Options& options) {
  std::optional<Worker> worker;  // outlives a failure, since its end needs the other ranks
  try {
    return worker.emplace(job, options).run();
  } catch (const std::exception& error) {
    job.abort("ucg_perf", error);
    return false;
  }
}

int run(const Options& options) {
  ucg_claim_settings();
  const Job job;
  try {
    check_against_job(options, job.size());
  } catch (const tools::UsageError&) {
    if (job.rank() == 0) throw;
    return EXIT_SUCCESS;
  }
  const bool right = run_or_abort(job, options);
  PMPI_Barrier(MPI_COMM_WORLD);
  mpi::shut_down();
  if (!right && job.rank() == 0) throw std::runtime_error("UCG gave a wrong result");
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace ucg::perf

int ucg_worker_main(void* mpi_library, int argc, char** argv) {
  return ucg::tools::run_tool("ucg_perf", [&] {
    ucg::mpi::bind_library(mpi_library);
    const auto options = ucg::perf::parse_options({argv + 1, argv + argc});
    return options ? ucg::perf::run(*options) : EXIT_SUCCESS;
  });
}
