#include "tools/sim/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "select/select.hpp"
#include "tools/parser.hpp"
#include "topo/simulated_layout.hpp"

namespace ucg::sim {
namespace {

using tools::UsageError;
using Words = std::vector<std::string>;

constexpr std::uint64_t most_bytes = std::uint64_t{1} << 40U;

constexpr const char* summary = "Replays UCG's schedules on a simulated cluster, with SimGrid.";

constexpr const char* examples = R"(Examples:
  ucg_sim --layout 16x2x8 -c allreduce -s 8,1M
  ucg_sim --layout 64x1x1 -c bcast -s 4M --platform torus
  ucg_sim --layout 32x2x64 -c allreduce -s 8:64K:8 -a auto --csv
  ucg_sim --layout 5x2x12 -c allgather -s 64:64K:4 --rules rules.json

Exit status: 0, 1 for a bad setting or platform, 2 for a bad command line.)";

void check_algorithm(const std::string& word, const std::vector<Collective>& collectives) {
  std::string choices;
  for (const Collective collective : collectives) {
    const auto preference = parse_preference(collective, word);
    if (preference && preference->algorithm == nullptr && preference != Preference{})
      throw UsageError(fmt::format("--algorithms: the {} has no schedule",
                                   preference->host ? "host" : "component"));
    if (preference) return;
    choices +=
        fmt::format("\n  {}: {}", traits_of(collective).name, preference_choices(collective));
  }
  throw UsageError(fmt::format("--algorithms: '{}' is not one of:{}", word, choices));
}

}  // namespace

std::optional<Options> parse_options(const Words& arguments) {
  Options options;
  std::string layout = "16x2x8";
  Words collectives = {"barrier", "bcast", "allreduce"};
  Words sizes = {"8:2M:64"};

  tools::Parser app("ucg_sim", summary, examples);
  const auto list = [&](const char* names, Words& words, const char* help) {
    return app.add_option(names, words, help)->delimiter(',')->take_all()->type_name("LIST");
  };
  app.add_option("-l,--layout", layout, "As UCX_BUILTIN_LAYOUT")->capture_default_str();
  app.add_option("-p,--platform", options.platform, "fat-tree, dragonfly, torus, or a SimGrid file")
      ->capture_default_str();
  app.add_option("--network", options.network, "rdma or tcp")
      ->transform(CLI::IsMember({"rdma", "tcp"}, CLI::ignore_case))
      ->capture_default_str();
  tools::add_link_rate(app, options.wire.megabytes_a_second);
  list("-c,--collectives", collectives, "Names, or all")->default_str("barrier,bcast,allreduce");
  list("-s,--sizes", sizes, "Bytes, as 4K or FIRST:LAST[:FACTOR]")->default_str(sizes.front());
  list("-a,--algorithms", options.algorithms, "Names, ids or auto (default: auto's candidates)");
  app.add_option("--max-messages", options.max_messages, "Skip a call that sends more")
      ->check(CLI::Range(std::uint64_t{1}, most_bytes))
      ->capture_default_str();
  app.add_option("--rules", options.rules, "Write a rule for each clear win over auto")
      ->type_name("FILE");
  auto* csv =
      app.add_flag_callback("--csv", [&] { options.format = tools::Format::csv; }, "Print CSV");
  app.add_flag_callback(
         "--json", [&] { options.format = tools::Format::json; }, "Print JSON")
      ->excludes(csv);
  if (!app.read(arguments)) return std::nullopt;

  try {
    options.places = parse_layout(layout);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--layout: {}", error.what()));
  }
  options.collectives = tools::parse_collectives("--collectives", collectives);
  options.sizes = tools::parse_sizes("--sizes", sizes);
  if (std::ranges::max(options.sizes) > most_bytes) throw UsageError("--sizes: the most is 1T");
  for (const std::string& word : options.algorithms) check_algorithm(word, options.collectives);
  if (options.rules && !options.algorithms.empty()) options.algorithms.emplace_back("auto");
  return options;
}

}  // namespace ucg::sim
