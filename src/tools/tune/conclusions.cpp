#include "tools/tune/conclusions.hpp"

#include <fmt/core.h>

#include <cmath>

#include "select/rules/formats.hpp"
#include "tools/tune/guidelines.hpp"
#include "tools/tune/host.hpp"
#include "tools/tune/replay.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace ucg::tune {
namespace {

namespace fs = std::filesystem;

bool in_blocks(const Measurements& measurements) {
  return measurements.target == host::name && host::knows_only_ranks;
}

void print_export(std::string_view variable, std::string_view value) {
  fmt::print("  export {}={}\n", variable, shell_word(value));
}

// New rules replace the old ones, but not the constants beside them.
Calibration calibration_in(const std::string& path) {
  RuleSet set;
  try {
    if (fs::is_regular_file(path)) read_rules(path, set);
  } catch (const RulesError&) {
    return {};
  }
  return set.calibration;
}

// The last finding is that of the whole allocation.
void print_gain(const std::vector<Finding>& findings) {
  const Finding& whole = findings.back();
  std::size_t rules = 0;
  double everywhere = 1;
  for (const Finding& finding : findings) {
    rules += std::ranges::count_if(finding.stretches,
                                   [](const Stretch& each) { return each.algorithm != baseline; });
    everywhere *= std::pow(finding.mean_speedup, 1.0 / static_cast<double>(findings.size()));
  }
  fmt::print("{:<21} {:>5} {:>11.2f}x {:>11.2f}x {:>11.2f}x\n", traits_of(whole.collective).name,
             rules, whole.mean_speedup, whole.best_speedup, everywhere);
}

}  // namespace

std::optional<RuleSet> written_by_tuner(const std::string& path) {
  try {
    if (!fs::is_regular_file(path)) return std::nullopt;
    RuleSet set;
    const Source source = Source::read(path);
    read_rules(source, set);
    const Source rewritten("", own_rules_json(set.rules, this_machine(), set.calibration));
    return rewritten.text() == source.text() ? std::optional(set) : std::nullopt;
  } catch (const RulesError&) {
    return std::nullopt;
  }
}

void print_use_of_rules(const std::string& path, bool for_host) {
  fmt::print("\nTo use the rules, give all ranks:\n");
  if (for_host)
    for (const auto& [variable, value] : host::needed_variables()) print_export(variable, value);
  print_export(for_host ? host::rules_variable : "UCX_BUILTIN_RULES", fs::absolute(path).string());
}

void write_rules(const Measurements& measurements, const std::string& path) {
  const bool for_host = measurements.target != "ucg";
  if (for_host && measurements.target != host::name)
    throw std::runtime_error(
        fmt::format("the measurements are of '{}', but only those of ucg and, with this --mpi, of "
                    "{} make rules",
                    measurements.target, host::name));
  if (measurements.empty() && fs::exists(path)) {
    fmt::print("Nothing was measured, so {} stays as it was.\n", printable(path));
    return;
  }
  const bool is_disturbed = measurements.is_disturbed();
  if (is_disturbed) {
    fmt::print("The machine was too disturbed by other work to tune. Try again on idle nodes.\n");
    if (fs::exists(path)) {
      fmt::print("{} stays as it was.\n", printable(path));
      return;
    }
  }
  std::vector<Finding> all;
  for (const auto& [collective, table] : measurements.tables) {
    if (table.empty() || is_disturbed) continue;
    if (all.empty())
      fmt::print(
          "\nExpected speed-up over the default, as the geometric mean over the sizes:\n{:<21} "
          "{:>5} {:>12} {:>12} {:>12}\n",
          "collective", "rules", "allocation", "best size", "all shapes");
    const Space space = space_of(collective, table, in_blocks(measurements));
    const std::vector<Finding> findings =
        findings_of(collective, space,
                    measurements.has_repeats ? repeated_verdicts(collective, measurements)
                                             : likely_verdicts(space, table, Trust::agreement));
    print_gain(findings);
    all.insert(all.end(), findings.begin(), findings.end());
  }
  if (const std::size_t dropped = for_host ? 0 : keep_best(all, most_rules); dropped > 0)
    fmt::print("UCG loads {} rules, so the {} that gain least are left out.\n", most_rules,
               dropped);
  write_atomically(
      path, for_host ? host::rules_file(all)
                     : own_rules_json(rules_of(all), measurements.machine, calibration_in(path)));

  if (all.empty())
    fmt::print("{} the file holds no rules.\n", is_disturbed ? "So" : "Nothing was measured, so");
  else if (!measurements.has_repeats)
    fmt::print("These measurements were never repeated. --resume does that.\n");
  print_use_of_rules(path, for_host);
}

void write_profiles(const Measurements& measurements, Shape shape, const std::string& folder) {
  constexpr std::string_view row = "{:<21} {:>9}  {:<6} {:<41} {:>8}\n";
  if (measurements.empty()) {
    fmt::print("Nothing was measured, so {} stays as it was.\n", printable(folder));
    return;
  }
  std::size_t count = 0;
  for (auto [collective, table] : measurements.tables) {
    std::erase_if(table, [shape](const auto& entry) { return entry.first.shape != shape; });
    if (table.empty()) continue;
    const std::string_view name = traits_of(collective).name;
    for (const auto& [bytes, loser, mockup, speedup] : violations_in(table)) {
      if (count++ == 0) fmt::print(row, "collective", "bytes", "slower", "than", "by");
      fmt::print(row, name, bytes, loser == baseline ? "ucg" : loser, mockup,
                 fmt::format("{:.2f}x", speedup));
    }
    write_atomically(fs::path(folder) / fmt::format("{}_{}.prf", name, shape.ranks()),
                     profile_for(collective, table));
  }
  fmt::print("\n{} violations stand above the noise. To repair UCG's, give all ranks:\n", count);
  print_export("UCX_BUILTIN_RULES", fs::absolute(folder).string());
}

void print_replay(const Measurements& exhaustive) {
  fmt::print(
      "Time over the best algorithm's, as the geometric mean over the points not measured:\n");
  fmt::print("{:<21} {:>6} {:>8} {:>7} {:>7} {:>7}\n", "collective", "points", "measured", "tuned",
             "random", "auto");
  for (const auto& [collective, table] : exhaustive.tables) {
    const auto [points, measured, tuned, random, untuned] =
        replay(collective, table, in_blocks(exhaustive));
    fmt::print("{:<21} {:>6} {:>8} {:>7.3f} {:>7.3f} {:>7.3f}\n", traits_of(collective).name,
               points, measured, tuned, random, untuned);
  }
}

}  // namespace ucg::tune
