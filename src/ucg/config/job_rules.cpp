#include "ucg/config/job_rules.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <set>
#include <sstream>

#include "select/rules/audit.hpp"
#include "select/rules/formats.hpp"
#include "ucg/config/packed_rules.hpp"
#include "util/text.hpp"

namespace ucg {
namespace {

// Rules do not tell the forms apart, so those for non-blocking calls come second.
void read_hucx_variables(RuleSet& set) {
  for (const std::string_view form : {"", "I"})
    for (const Collective collective : all_collectives) {
      const std::string variable =
          fmt::format("UCG_PLANC_UCX_{}{}_ATTR", form, in_upper_case(traits_of(collective).name));
      read_hucx_attributes(collective, variable, from_environment(variable.c_str()), set);
    }
}

// The order is that of precedence.
RuleSet read_all(const std::string& path) {
  RuleSet set;
  std::string profiles(unquoted(from_environment("PGMPI_PROFILE_PATH")));
  std::string config(unquoted(from_environment("PGMPI_CONFIG_FILE")));
  std::istringstream options{std::string(unquoted(from_environment("PGMPI_PARAMS")))};
  for (std::string option; options >> option;) {
    const std::string name = option.substr(0, option.find('='));
    std::string value = option.substr(std::min(option.size(), name.size() + 1));
    if (name != "--module" && name != "--ppath" && name != "--config")
      throw RulesError("PGMPI_PARAMS: unknown option " + in_quotes(name) +
                       ": use --module, --ppath or --config");
    if (value.empty() && (name != option || !(options >> value)))
      throw RulesError("PGMPI_PARAMS: " + name + " needs a value");
    if (name == "--module")
      read_pgmpi_module(value, set);
    else
      (name == "--ppath" ? profiles : config) = value;
  }
  read_hucx_variables(set);
  if (!path.empty()) read_rules(path, set);
  if (!profiles.empty()) read_rules(profiles, set);
  if (!config.empty()) read_pgmpi_config(Source::read(config), set);
  return set;
}

std::string checksum_of(const RuleSet& set) {
  std::string meaning = fmt::format("{} {}", set.limits.messages, set.limits.ints);
  for (const std::uint64_t constant : set.calibration) meaning += fmt::format(" {}", constant);
  for (const Rule& rule : set.rules)
    meaning += fmt::format("\n{} {} {}", index_of(rule.collective), describe(rule.when),
                           describe_choice(rule));
  return fmt::format("{:08x}", static_cast<std::uint32_t>(std::hash<std::string>{}(meaning)));
}

CheckedRules read_and_check(const std::string& path) {
  CheckedRules rules;
  try {
    rules.set = read_all(path);
  } catch (const RulesError& error) {
    return {.complaint = fmt::format("cannot use the rules: {}", error.what()), .usable = false};
  }
  std::vector<std::string> warnings = std::exchange(rules.set.warnings, {});
  for (std::string& finding : audit(rules.set.rules)) warnings.push_back(std::move(finding));
  if (!warnings.empty()) rules.complaint = warnings.front();
  if (warnings.size() > 1)
    rules.complaint += fmt::format(". ucg_info --check-rules shows {} more", warnings.size() - 1);
  return rules;
}

// All that `read_all` goes by, but for the files.
std::string origin_of(const std::string& path) {
  std::set<std::string_view> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    if (const std::string_view it = *entry;
        it.starts_with("PGMPI_") || it.starts_with("UCG_PLANC_"))
      variables.insert(it);
  std::string origin = UCG_VERSION + ('\0' + path);
  for (const std::string_view variable : variables) (origin += '\0') += variable;
  return origin;
}

}  // namespace

std::vector<std::uint8_t> pack_rules(const std::string& path) {
  const CheckedRules rules = read_and_check(path);
  return rules.empty() ? std::vector<std::uint8_t>() : pack(rules, origin_of(path));
}

void load_rules(Settings& settings) {
  const std::string& path = settings.rules_path;
  const std::span packed = std::exchange(settings.packed_rules, {});
  std::optional<CheckedRules> given =
      packed.empty() ? std::nullopt : unpack(packed, origin_of(path));
  auto [set, complaint, usable] = given ? std::move(*given) : read_and_check(path);
  if (!complaint.empty()) settings.complaints.push_back(complaint);
  settings.usable &= usable;
  if (set.rules.empty() && set.formats.empty()) return;

  settings.rules_checksum = checksum_of(set);
  settings.rules_name_host =
      std::ranges::any_of(set.rules, [](const Rule& rule) { return rule.choice.host; });
  settings.policy.calibration = set.calibration;
  settings.policy.mockup_limits = set.limits;
  settings.policy.rules = std::make_shared<const std::vector<Rule>>(std::move(set.rules));
}

void leave_in_network_calls_to_host(Settings& settings) {
  std::vector<Rule> rules = settings.policy.rules ? *settings.policy.rules : std::vector<Rule>();
  using enum Collective;
  for (const Collective collective : {barrier, bcast, allreduce, reduce})
    rules.push_back({.collective = collective,
                     .when = Conditions().with(Fact::nodes, {2}).with(Fact::predefined_op, {1}),
                     .choice = {.host = true},
                     .source = "in-network collectives"});
  settings.policy.rules = std::make_shared<const std::vector<Rule>>(std::move(rules));
  settings.rules_checksum += "+in-network";
}

void leave_nothing_to_host(Settings& settings) {
  for (Preference& preference : settings.policy.preferences) preference.host = false;
  settings.neighbors_go_to_host = false;
  if (!std::exchange(settings.rules_name_host, false)) return;
  std::vector<Rule> rules = *settings.policy.rules;
  for (Rule& rule : rules) rule.choice.host = false;
  settings.policy.rules = std::make_shared<const std::vector<Rule>>(std::move(rules));
  settings.rules_checksum += "+no-host";
}

}  // namespace ucg
