// UCG's own format: a list of rules, each with its conditions and its choice.
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "select/rules/formats.hpp"
#include "select/units.hpp"
#include "util/text.hpp"

namespace ucg {
namespace {

// A file is written in the earliest version that can hold it.
constexpr std::uint64_t first_version = 1, version_with_model = 2;

constexpr std::array conditions = {Fact::ranks, Fact::nodes, Fact::ranks_per_node, Fact::bytes,
                                   Fact::commutative};

// 4096, "4K" or "4KiB".
std::uint64_t size_in(const JsonNode& node) {
  if (const std::optional<std::uint64_t> bytes = parse_size(node.text())) return *bytes;
  node.fail(
      fmt::format("{} is not a size below 2^64, such as 8, 4K or 16M", in_quotes(node.text())));
}

Interval interval_in(const JsonNode& node, Fact fact) {
  if (traits_of(fact).yes_or_no) {
    const std::optional<bool> yes = parse_yes_or_no(node.text());
    if (!yes) node.fail(in_quotes(node.key) + " is true or false");
    return exactly(*yes ? 1 : 0);
  }
  if (node.kind == JsonNode::Kind::scalar) return exactly(size_in(node));
  node.allow_only({"min", "max"});
  const JsonNode* least = node.find("min");
  const JsonNode* most = node.find("max");
  const Interval interval{least != nullptr ? size_in(*least) : 0,
                          most != nullptr ? size_in(*most) : unbounded};
  if (interval.empty()) node.fail("the range of " + in_quotes(node.key) + " is reversed");
  return interval;
}

Rule rule_in(const JsonNode& node) {
  std::vector<std::string_view> keys = {"collective", "algorithm", "radix", "segment", "note"};
  for (const Fact fact : conditions) keys.push_back(traits_of(fact).name);
  node.allow_only(keys);

  const JsonNode& name = node.at("collective");
  const std::optional<Collective> collective = find_collective(as_name(name.text()));
  if (!collective) name.fail("unknown collective " + in_quotes(name.text()));
  const JsonNode& algorithm = node.at("algorithm");
  const std::optional<Preference> choice = parse_preference(*collective, algorithm.text());
  if (!choice)
    algorithm.fail(fmt::format("unknown algorithm {} for {}: use {}", in_quotes(algorithm.text()),
                               traits_of(*collective).name, preference_choices(*collective)));

  Rule rule{.collective = *collective, .choice = *choice};
  for (const Fact fact : conditions)
    if (const JsonNode* condition = node.find(traits_of(fact).name))
      rule.when = rule.when.with(fact, interval_in(*condition, fact));
  if (const JsonNode* radix = node.find("radix")) {
    if (radix->number() < 2 || radix->number() > largest_radix)
      radix->fail(fmt::format("a radix is from 2 to {}", largest_radix));
    rule.radix = radix->number();
  }
  if (const JsonNode* segment = node.find("segment")) rule.segment = size_in(*segment);
  if ((rule.radix != 0 || rule.segment != 0) && choice->algorithm == nullptr)
    algorithm.fail("'radix' and 'segment' need a named algorithm, not " +
                   in_quotes(algorithm.text()));
  return rule;
}

Calibration calibration_in(const JsonNode& model) {
  std::vector<std::string_view> names(constants.size());
  std::ranges::transform(constants, names.begin(), &Constant::name);
  model.allow_only(names);
  Calibration calibration{};
  for (std::size_t index = 0; index < names.size(); ++index) {
    const JsonNode* value = model.find(names[index]);
    if (value == nullptr) continue;
    calibration[index] = value->number();
    if (calibration[index] == 0 || calibration[index] > largest_constant)
      value->fail(fmt::format("{} is from 1 to {}", in_quotes(value->key), largest_constant));
  }
  return calibration;
}

using Json = nlohmann::ordered_json;

Json json_of(Interval interval, Fact fact) {
  if (traits_of(fact).yes_or_no) return interval.least != 0;
  if (interval.least == interval.most) return interval.least;
  Json range = Json::object();
  if (interval.least != 0) range["min"] = interval.least;
  if (interval.most != unbounded) range["max"] = interval.most;
  return range;
}

Json json_of(const Rule& rule) {
  Json object = {{"collective", traits_of(rule.collective).name}};
  for (const Fact fact : conditions)
    if (rule.when[fact] != Interval{})
      object[std::string(traits_of(fact).name)] = json_of(rule.when[fact], fact);
  object["algorithm"] = name_of(rule.choice);
  if (rule.radix != 0) object["radix"] = rule.radix;
  if (rule.segment != 0) object["segment"] = rule.segment;
  return object;
}

}  // namespace

void read_own_rules(const JsonNode& document, RuleSet& set) {
  const JsonNode& version = document.at("version");
  if (version.number() < first_version || version.number() > version_with_model)
    version.fail(fmt::format("this UCG reads versions {} and {} of its rules, not {}",
                             first_version, version_with_model, version.number()));
  document.allow_only({"version", "machine", "model", "note", "rules"});
  set.formats.push_back(fmt::format("UCG's rules, version {}", version.number()));
  if (const JsonNode* model = document.find("model")) {
    if (version.number() < version_with_model)
      model->fail(fmt::format("'model' needs version {}", version_with_model));
    set.calibration = calibration_in(*model);
  }
  if (const JsonNode* machine = document.find("machine");
      machine != nullptr && machine->text() != this_machine())
    set.warnings.push_back(fmt::format("{}: the rules were measured on {}, but this machine is {}",
                                       document.source->place(machine->line),
                                       in_quotes(machine->text()), in_quotes(this_machine())));
  for (const JsonNode& rule : document.at("rules").elements())
    document.source->add(set, rule_in(rule), rule.line);
}

// A line for each rule, so that a report's line number names one.
std::string own_rules_json(std::span<const Rule> rules, std::string_view machine,
                           const Calibration& calibration) {
  if (rules.size() > most_rules)
    throw RulesError(
        fmt::format("{} rules are more than the {} that UCG loads", rules.size(), most_rules));
  Json model;
  for (std::size_t index = 0; index < constants.size(); ++index)
    if (calibration[index] != 0) model[std::string(constants[index].name)] = calibration[index];
  std::string text =
      fmt::format("{{\n  \"version\": {},\n", model.empty() ? first_version : version_with_model);
  if (!machine.empty())
    text += fmt::format("  \"machine\": {},\n",
                        Json(machine).dump(-1, ' ', false, Json::error_handler_t::replace));
  if (!model.empty()) text += fmt::format("  \"model\": {},\n", model.dump());
  text += "  \"rules\": [";
  for (const Rule& rule : rules)
    text += (&rule == rules.data() ? "\n    " : ",\n    ") + json_of(rule).dump();
  return text + "\n  ]\n}\n";
}

std::string this_machine() {
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; std::getline(cpus, line);)
    if (line.starts_with("model name") || line.starts_with("CPU part"))
      return in_lower_case(line.substr(std::min(line.find(':') + 2, line.size())));
  return "unknown";
}

}  // namespace ucg
