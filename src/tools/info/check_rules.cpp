#include "tools/info/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <utility>

#include "select/rules/audit.hpp"
#include "select/rules/formats.hpp"

namespace ucg::info {

void check_rules(const std::string& path) {
  RuleSet set;
  read_rules(path, set);
  const auto stated = std::ranges::count(set.rules, false, &Rule::implied);
  fmt::print("{}; {} rules. The first that matches wins; with none, auto chooses.\n",
             fmt::join(std::set(set.formats.begin(), set.formats.end()), ", "), stated);
  if (set.limits != MockupLimits{})
    fmt::print("A mock-up may be charged {} bytes for messages and {} for ints.\n",
               set.limits.messages, set.limits.ints);
  if (set.calibration != Calibration{}) fmt::print("\nmodel\n");
  for (std::size_t index = 0; index < constants.size(); ++index)
    if (set.calibration[index] != 0)
      fmt::print("  {} = {}\n", constants[index].name, set.calibration[index]);

  for (const Collective collective : all_collectives) {
    std::string_view heading = traits_of(collective).name;
    for (const Rule& rule : set.rules) {
      if (rule.collective != collective || rule.implied) continue;
      if (!heading.empty()) fmt::print("\n{}\n", std::exchange(heading, {}));
      fmt::print("  {}: {} -> {}\n", rule.source.substr(rule.source.rfind('/') + 1),
                 describe(rule.when), describe_choice(rule));
    }
  }

  for (std::string& finding : audit(set.rules)) set.warnings.push_back(std::move(finding));
  if (!set.notes.empty() || !set.warnings.empty()) fmt::print("\n");
  for (const std::string& note : set.notes) fmt::print("note: {}\n", note);
  for (const std::string& warning : set.warnings) fmt::print("warning: {}\n", warning);
}

}  // namespace ucg::info
