// ucg_info: what UCG is, how it is set, and what it would do. It needs no launcher.
#include <fmt/core.h>

#include <cstdlib>

#include "tools/info/commands.hpp"
#include "tools/info/explain.hpp"
#include "tools/parser.hpp"
#include "topo/simulated_layout.hpp"

namespace ucg::info {
namespace {

constexpr const char* summary = "Shows how UCG is set, explains its choices, proves its schedules.";

constexpr const char* examples = R"(With no option, it prints all three sections.

Examples:
  ucg_info --doctor
  ucg_info --algorithms
  ucg_info --explain allreduce --layout 2x2x4 --bytes 8 --json
  ucg_info --explain bcast --layout 64x2x32 --bytes 1M --crowding 1
  ucg_info --check-rules site.json
  ucg_info --report report.json
  ucg_info --explain allreduce --layout 4x2x2 --algorithm 2 --draw plan.svg
  ucg_info --verify --max-ranks 128

Exit status: 0, 1 for a bad setting, broken rules, a fault or an MPI under which UCG does not run,
2 for a bad command line.)";

struct Options {
  bool settings = false;
  bool topology = false;
  bool algorithms = false;
  bool doctor = false;
  bool explain = false;
  Question question;
  bool json = false;
  std::optional<std::string> rules, report, page;
  bool verify = false;
  Rank max_ranks = 64;
  std::vector<std::string> collectives{"all"};
};

CLI::Option* add_explain(CLI::App& app, Options& options) {
  Question& question = options.question;
  auto* explain = app.add_option("-e,--explain", question.collective, "The choice for one call")
                      ->type_name("COLLECTIVE");
  const auto details = {
      app.add_option("--layout", question.layout,
                     "As UCX_BUILTIN_LAYOUT (default: that, or a rank on each CPU here)"),
      app.add_option("--network", question.network,
                     "What joins the nodes (default: as on this machine)")
          ->transform(CLI::IsMember({"rdma", "tcp"}, CLI::ignore_case)),
      tools::add_link_rate(app, question.wire.megabytes_a_second),
      app.add_option("--crowding", question.oversubscription,
                     "Ranks a CPU (default: as if all ranks ran on this machine)")
          ->check(CLI::Range(Rank{1}, max_simulated_ranks)),
      app.add_option("--bytes", question.bytes, "In the vector, or in one rank's block")
          ->capture_default_str(),
      app.add_option("--element-size", question.element_size, "Bytes in a reduction's element")
          ->capture_default_str(),
      app.add_flag("--non-commutative", question.non_commutative, "The op does not commute"),
      app.add_option("--algorithm", question.hint, "The communicator's hint"),
      app.add_option("--draw", question.picture, "Draw the plan, as .svg, .png, .pdf or .dot")
          ->type_name("FILE"),
      app.add_option("--root", question.root, "The root in the drawing")->capture_default_str(),
      app.add_flag("--json", options.json, "Print a JSON object")};
  for (CLI::Option* detail : details) detail->needs(explain)->group("Explaining");
  return explain->group("Explaining");
}

CLI::Option* add_verify(CLI::App& app, Options& options) {
  auto* verify = app.add_flag("--verify", options.verify, "Prove every algorithm's schedules");
  const auto details = {
      app.add_option("--max-ranks", options.max_ranks, "Every count up to 64, then samples")
          ->check(CLI::Range(Rank{1}, max_simulated_ranks))
          ->capture_default_str(),
      app.add_option("--collectives", options.collectives, "Only these")
          ->delimiter(',')
          ->take_all()};
  for (CLI::Option* detail : details) detail->needs(verify)->group("Verifying");
  return verify->group("Verifying");
}

// Returns nothing after printing the help or the version.
std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  tools::Parser app("ucg_info", summary, examples);
  const auto sections = {
      app.add_flag("-c,--settings", options.settings, "Every UCX_BUILTIN_ variable and its value"),
      app.add_flag("-t,--topology", options.topology, "Where this process runs"),
      app.add_flag("-a,--algorithms", options.algorithms, "Every algorithm and what it needs")};
  auto* explain = add_explain(app, options);
  auto* verify = add_verify(app, options)->excludes(explain);
  auto* rules =
      app.add_option("--check-rules", options.rules, "What a rules file means, and its flaws")
          ->type_name("FILE")
          ->excludes(explain, verify);
  auto* doctor =
      app.add_flag("--doctor", options.doctor, "Try UCG under each MPI, and say what is missing")
          ->excludes(explain, verify, rules);
  auto* report = app.add_option("--report", options.report, "Print a saved UCX_BUILTIN_REPORT")
                     ->type_name("FILE")
                     ->excludes(explain, verify, rules, doctor);
  std::string page;
  auto* html = app.add_option("--html", page, "As a page with charts, in this file if one is named")
                   ->type_name("[FILE]")
                   ->expected(0, 1)
                   ->needs(report);
  for (CLI::Option* section : sections) section->excludes(explain, verify, rules, doctor, report);
  if (!app.read({argv + 1, argv + argc})) return std::nullopt;
  options.explain = explain->count() > 0;
  if (html->count() > 0) options.page = page;
  return options;
}

bool verify(const Options& options) {
  return verify_algorithms(tools::parse_collectives("--collectives", options.collectives),
                           options.max_ranks);
}

void print_sections(const Options& options, const Settings& settings) {
  const bool all = !options.settings && !options.topology && !options.algorithms;
  if (all) print_versions();
  const auto section = [&](bool asked, const char* title) {
    if (all) fmt::print("\n[{}]\n", title);
    return all || asked;
  };
  if (section(options.topology, "Topology")) print_topology();
  if (section(options.settings, "Settings")) print_settings(settings);
  if (section(options.algorithms, "Algorithms")) print_algorithms();
}

bool run(const Options& options) {
  if (options.verify) return verify(options);
  if (options.rules) {
    check_rules(*options.rules);
    return true;
  }
  if (options.report) {
    show_report(*options.report, options.page);
    return true;
  }
  const Settings settings = read_settings();
  for (const std::string& complaint : settings.complaints)
    fmt::print(stderr, "ucg_info: {}\n", complaint);
  if (options.doctor) return run_doctor(settings) && settings.usable;
  if (!options.explain) {
    print_sections(options, settings);
  } else if (settings.usable) {
    explain(options.question, settings, options.json);
  }
  return settings.usable;
}

}  // namespace
}  // namespace ucg::info

int main(int argc, char** argv) {
  return ucg::tools::run_tool("ucg_info", [&] {
    const auto options = ucg::info::parse_options(argc, argv);
    return !options || ucg::info::run(*options) ? EXIT_SUCCESS : EXIT_FAILURE;
  });
}
