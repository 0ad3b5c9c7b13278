#include "tools/tune/options.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "algorithms/composition.hpp"
#include "tools/parser.hpp"

namespace ucg::tune {
namespace {

using tools::UsageError;
using enum Collective;

constexpr const char* summary =
    "Measures collectives on this allocation, and writes the rules that make them faster.";

constexpr const char* examples = R"(Examples:
  mpirun -n 256 ucg_tune --calibrate --output job.json
  mpirun -n 256 ucg_tune --collectives allreduce,bcast --max-size 1M --output job.json
  mpirun -n 256 ucg_tune --report last-run.json --time-limit 2m --output job.json
  mpirun -n 256 ucg_tune --target host --output host.rules
  mpirun -n 256 ucg_tune --guidelines --output profiles
  ucg_tune --refit job.json.csv --output job.json

Exit status: 0, 1 for a failure, 2 for a bad command line.)";

constexpr std::array main_collectives = {allgather, allreduce, alltoall,      barrier,
                                         bcast,     reduce,    reduce_scatter};

std::vector<Collective> collectives_named(const std::vector<std::string>& names,
                                          const Options& options) {
  std::set<Collective> chosen;
  for (const std::string& name : names) {
    if (as_name(name) != "all") {
      const Collective collective = tools::parse_collective("--collectives", name);
      if (const char* why = obstacle(collective, options))
        throw UsageError(fmt::format("--collectives: {} {}", name, why));
      chosen.insert(collective);
      continue;
    }
    for (const Collective collective : all_collectives)
      if (options.guidelines ? obstacle(collective, options) == nullptr
                             : std::ranges::count(main_collectives, collective) > 0)
        chosen.insert(collective);
  }
  return {chosen.begin(), chosen.end()};
}

std::filesystem::path real_path(const std::filesystem::path& path) {
  return weakly_canonical(absolute(path));
}

struct Texts {
  std::vector<std::string> collectives{"all"};
  std::string report, max_size, target = "ucg", time_limit = "30m";
};

void add_scope(CLI::App& app, Options& options, Texts& texts) {
  auto* collectives = app.add_option("-c,--collectives", texts.collectives,
                                     "Names, or all: allgather, allreduce, alltoall, barrier, "
                                     "bcast, reduce and reduce_scatter")
                          ->delimiter(',')
                          ->take_all();
  app.add_option("--report", texts.report,
                 "Tune the calls and sizes that took the time in this UCX_BUILTIN_REPORT")
      ->type_name("FILE")
      ->excludes(collectives);
  app.add_option("--max-size", texts.max_size,
                 "Of the vector or of one rank's block (default: 1M, or the report's)")
      ->type_name("BYTES");
  auto* target =
      app.add_option("--target", texts.target, "ucg, or host for the MPI library's own algorithms")
          ->transform(CLI::IsMember({"ucg", "host"}, CLI::ignore_case))
          ->capture_default_str();
  app.add_flag("--assume-commutative", options.assume_commutative,
               "Let Open MPI's rules name algorithms that get other ops wrong");
  app.add_flag("--guidelines", options.guidelines, "Compare with the mock-ups, and write profiles")
      ->excludes(target);
}

void add_effort(CLI::App& app, Options& options, Texts& texts) {
  app.add_option("--time-limit", texts.time_limit, "Such as 90s, 5m or 1h")
      ->type_name("TIME")
      ->capture_default_str();
  app.add_flag("--exhaustive", options.exhaustive, "Measure every point");
  app.add_option("--batches", options.batches,
                 "Of about 1 ms, for each algorithm that may win a point")
      ->check(CLI::Range(3, 1000))
      ->capture_default_str();
}

void add_files(CLI::App& app, Options& options) {
  auto* output =
      app.add_option("-o,--output", options.output, "The rules; with --guidelines, a folder")
          ->type_name("PATH");
  app.add_option("--measurements", options.measurements,
                 "Where to keep them, as CSV (default: OUTPUT.csv)")
      ->type_name("FILE");
  auto* resume =
      app.add_flag("--resume", options.resume, "Go on from the measurements that are there");
  auto* refit = app.add_option("--refit", options.refit,
                               "Write the rules from these measurements, with no job")
                    ->type_name("FILE")
                    ->excludes(resume, "--guidelines");
  app.add_option("--replay", options.replay, "Judge the search on these exhaustive measurements")
      ->type_name("FILE")
      ->excludes(resume, refit, output, "--guidelines");
}

}  // namespace

const char* obstacle(Collective collective, const Options& options) {
  if (options.guidelines)
    return composition_of(algorithms_of(collective).back()) == nullptr ? "has no mock-up" : nullptr;
  if (options.for_host && std::ranges::count(main_collectives, collective) == 0)
    return "is not tuned in the host";
  return nullptr;
}

std::optional<Options> parse_options(const std::vector<std::string>& arguments, bool quiet) {
  Options options;
  Texts texts;
  tools::Parser app("ucg_tune", summary, examples);
  add_scope(app, options, texts);
  add_effort(app, options, texts);
  add_files(app, options);
  app.add_flag("--calibrate", options.calibrate, "Fit the constants of auto, in under a minute")
      ->excludes("--collectives", "--report", "--target", "--guidelines", "--exhaustive",
                 "--measurements", "--resume", "--refit", "--replay");
  app.add_option("-n,--ranks", options.ranks, "Start a job of this many ranks here")
      ->check(CLI::Range(2U, 1U << 20U));
  app.add_option("--mpi", options.mpi,
                 "openmpi, mpich, or an MPI's prefix (default: the launcher's, or mpirun's)");
  if (!app.read(arguments, quiet)) return std::nullopt;

  if (options.output.empty() && options.replay.empty()) throw UsageError("--output is required");
  while (options.output.size() > 1 && options.output.ends_with('/')) options.output.pop_back();
  if (options.measurements.empty()) options.measurements = options.output + ".csv";
  const std::string& kept = options.refit.empty() ? options.measurements : options.refit;
  if (!options.output.empty() && real_path(kept) == real_path(options.output))
    throw UsageError("--output names the file of measurements");
  options.seconds = tools::parse_seconds("--time-limit", texts.time_limit);
  options.for_host = texts.target == "host";
  if (options.calibrate) {
    options.collectives = {bcast, allreduce, reduce};
    if (app.count("--batches") == 0) options.batches = 5;
  } else if (texts.report.empty()) {
    options.collectives = collectives_named(texts.collectives, options);
  } else {
    options.job = hot_spots(texts.report);
    for (const Collective collective : all_collectives)
      if (std::ranges::count(options.job.spots, traits_of(collective).name, &HotSpot::collective) >
              0 &&
          obstacle(collective, options) == nullptr)
        options.collectives.push_back(collective);
  }
  if (!texts.max_size.empty()) options.max_size = tools::parse_bytes("--max-size", texts.max_size);
  return options;
}

}  // namespace ucg::tune
