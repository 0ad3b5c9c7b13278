#include "tools/perf/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "select/select.hpp"
#include "tools/parser.hpp"

namespace ucg::perf {
namespace {

using tools::UsageError;
using Words = std::vector<std::string>;

constexpr const char* summary =
    "Times UCG's collectives beside those of the host MPI, and checks every result.";

constexpr const char* examples = R"(Options after -- go to mpirun.

Examples:
  ucg_perf                                   two ranks on this machine
  ucg_perf -n 4 -c allreduce -a all -s 8,1M  every Allreduce algorithm at two sizes
  mpirun -n 64 ucg_perf -c all -s 8:64K:8    every collective, under your own launcher
  ucg_perf -s 8:16M:4 --plot speed.svg       a picture as well as the table
  ucg_perf --overlap -c allreduce -s 1M      what MPI_Iallreduce leaves for MPI_Wait
  ucg_perf -n 8 --overheads -- --host a,b    start-up and memory costs on two hosts

Exit status: 0, 1 after a failure or a wrong result from UCG, 2 for a bad command line.)";

const std::map<std::string, ucg_type_t> types = {
    {"int8", UCG_TYPE_INT8},     {"int16", UCG_TYPE_INT16},   {"int32", UCG_TYPE_INT32},
    {"int64", UCG_TYPE_INT64},   {"uint8", UCG_TYPE_UINT8},   {"uint16", UCG_TYPE_UINT16},
    {"uint32", UCG_TYPE_UINT32}, {"uint64", UCG_TYPE_UINT64}, {"float", UCG_TYPE_FLOAT},
    {"double", UCG_TYPE_DOUBLE}};

const std::map<std::string, ucg_op_t> ops = {
    {"sum", UCG_OP_SUM},   {"prod", UCG_OP_PROD}, {"min", UCG_OP_MIN},   {"max", UCG_OP_MAX},
    {"land", UCG_OP_LAND}, {"lor", UCG_OP_LOR},   {"lxor", UCG_OP_LXOR}, {"band", UCG_OP_BAND},
    {"bor", UCG_OP_BOR},   {"bxor", UCG_OP_BXOR}};

// Nothing if the collective has no such algorithm.
Words algorithms_meant(Collective collective, const std::string& word) {
  Words names;
  if (as_name(word) == "all") {
    names.emplace_back("auto");
    for (const Algorithm& algorithm : algorithms_of(collective)) names.emplace_back(algorithm.name);
  } else if (as_name(word) == by_settings) {
    names.emplace_back(by_settings);
  } else if (const auto preference = parse_preference(collective, word)) {
    names.emplace_back(name_of(*preference));
  }
  return names;
}

// Each algorithm runs for the collectives that have it, and at least one must.
std::vector<Sweep> plan_sweeps(const std::vector<Collective>& collectives, const Words& words) {
  std::vector<Sweep> sweeps;
  sweeps.reserve(collectives.size());
  for (const Collective collective : collectives)
    sweeps.push_back({collective, words.empty() ? Words{""} : Words{}});
  for (const std::string& word : words) {
    std::string choices;
    bool known = false;
    for (auto& [collective, algorithms] : sweeps) {
      const Words meant = algorithms_meant(collective, word);
      algorithms.insert(algorithms.end(), meant.begin(), meant.end());
      known |= !meant.empty();
      choices +=
          fmt::format("\n  {}: {}", traits_of(collective).name, preference_choices(collective));
    }
    if (!known)
      throw UsageError(fmt::format("--algorithms: '{}' is not 'all' or one of:{}", word, choices));
  }
  std::erase_if(sweeps, [](const Sweep& s) { return s.algorithms.empty(); });
  return sweeps;
}

void resolve_type_and_op(Options& options) {
  options.type = types.at(options.type_name);
  options.op = ops.at(options.op_name);
  const bool real = options.type == UCG_TYPE_FLOAT || options.type == UCG_TYPE_DOUBLE;
  if (real && options.op > UCG_OP_MAX)
    throw UsageError(
        fmt::format("--op {} needs an integer --type, not {}", options.op_name, options.type_name));
}

void check_plot(const Options& options) {
  if (!options.plot) return;
  if (!in_lower_case(*options.plot).ends_with(".svg"))
    throw UsageError(fmt::format("--plot: '{}' does not end in .svg", *options.plot));
  const auto has_no_size = [](const Sweep& it) { return it.collective == Collective::barrier; };
  if (std::ranges::all_of(options.sweeps, has_no_size) || std::ranges::max(options.sizes) == 0)
    throw UsageError("--plot draws against size, and these calls have none");
}

}  // namespace

std::optional<Options> parse_options(const Words& arguments, bool quiet) {
  Options options;
  Words collectives = {"barrier", "bcast", "allreduce"};
  Words sizes = {"8:16M:8"};
  Words algorithms;
  std::string seconds = fmt::format("{}", options.seconds);

  tools::Parser app("ucg_perf", summary, examples);
  const auto list = [&](const char* names, Words& words, const char* help) {
    return app.add_option(names, words, help)->delimiter(',')->take_all()->type_name("LIST");
  };
  const auto choice = [&](const char* names, std::string& word, const auto& choices,
                          const char* help) {
    const auto member = CLI::IsMember(&choices, CLI::ignore_case);
    return app.add_option(names, word, help)->transform(member)->capture_default_str();
  };

  app.add_option("-n,--ranks", options.ranks, "Start this many ranks (default: 2)")
      ->check(CLI::Range(1, 1 << 22));
  app.add_option("--mpi", options.mpi, "openmpi, mpich, or an MPI's prefix")->type_name("NAME");
  const auto benchmark_only = {
      list("-c,--collectives", collectives, "Names, or all")
          ->default_str("barrier,bcast,allreduce"),
      list("-s,--sizes", sizes, "Bytes, as 4K or FIRST:LAST[:FACTOR]")->default_str(sizes.front()),
      list("-a,--algorithms", algorithms, "Names, ids, auto, host, all, or settings (the default)"),
      choice("-t,--type", options.type_name, types,
             "[u]int8, [u]int16, [u]int32, [u]int64, float, double"),
      choice("-o,--op", options.op_name, ops,
             "sum, prod, min, max, land, lor, lxor, band, bor, bxor"),
      app.add_option("--root", options.root, "Keep this root (default: a new one in each call)")
          ->type_name("RANK"),
      app.add_option("--plot", options.plot, "Also draw latency and speed-up, with gnuplot")
          ->type_name("FILE.svg"),
      app.add_flag("--floor", options.floor, "Show each result against the hardware's floor")};
  app.add_option("--seconds", seconds, "Time spent on each figure, as 0.5 or 500ms")
      ->type_name("TIME")
      ->capture_default_str();
  app.add_option("--batches", options.batches, "Each figure is the median of this many")
      ->check(CLI::Range(1, 10000))
      ->capture_default_str();
  auto* overheads =
      app.add_flag("--overheads", options.overheads, "Measure start-up, communicators and memory");
  for (CLI::Option* option : benchmark_only) overheads->excludes(option);
  auto* overlap = app.add_flag("--overlap", options.overlap,
                               "Measure how much of a non-blocking call a pause hides");
  app.add_flag("--compute", options.computes, "With --overlap: compute in place of the pause")
      ->needs(overlap);
  for (const char* other : {"--overheads", "--algorithms", "--root", "--plot", "--floor"})
    overlap->excludes(other);
  auto* csv = app.add_flag_callback("--csv", [&] { options.format = Format::csv; }, "Print CSV");
  app.add_flag_callback(
         "--json", [&] { options.format = Format::json; }, "Print JSON")
      ->excludes(csv);

  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end()) options.launcher_options.assign(dashes + 1, arguments.end());
  if (!app.read({arguments.begin(), dashes}, quiet)) return std::nullopt;

  options.seconds = tools::parse_seconds("--seconds", seconds);
  if (options.seconds > 3600)
    throw UsageError(fmt::format("--seconds: {} is not from 0 to 3600", seconds));
  resolve_type_and_op(options);
  options.sizes = tools::parse_sizes("--sizes", sizes);
  options.sweeps = plan_sweeps(tools::parse_collectives("--collectives", collectives), algorithms);
  check_plot(options);
  return options;
}

}  // namespace ucg::perf
