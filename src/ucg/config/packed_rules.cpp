#include "ucg/config/packed_rules.hpp"

#include <nlohmann/json.hpp>

namespace ucg {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Interval, least, most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MockupLimits, messages, ints)

namespace {

Json json_of(const Rule& rule) {
  Json conditions = Json::array();
  for (std::size_t fact = 0; fact < fact_count; ++fact)
    if (rule.when.on[fact] != Interval{}) conditions.push_back({fact, rule.when.on[fact]});
  return {rule.collective, conditions,  name_of(rule.choice), rule.radix,
          rule.segment,    rule.source, rule.stands_for,      rule.implied};
}

Rule rule_in(const Json& fields) {
  const Collective collective = all_collectives.at(fields.at(0));
  Conditions when;
  for (const Json& condition : fields.at(1)) when.on.at(condition.at(0)) = condition.at(1);
  const Preference choice =
      parse_preference(collective, fields.at(2).get<std::string>()).value_or(Preference{});
  return {collective,   when,         choice,       fields.at(3),
          fields.at(4), fields.at(5), fields.at(6), fields.at(7)};
}

}  // namespace

std::vector<std::uint8_t> pack(const CheckedRules& rules, const std::string& origin) {
  const RuleSet& set = rules.set;
  Json all{{"origin", origin},     {"complaint", rules.complaint},   {"usable", rules.usable},
           {"limits", set.limits}, {"calibration", set.calibration}, {"formats", set.formats}};
  for (const Rule& rule : set.rules) all["rules"].push_back(json_of(rule));
  return Json::to_cbor(all);
}

std::optional<CheckedRules> unpack(std::span<const std::uint8_t> packed,
                                   const std::string& origin) {
  Json all = Json::from_cbor(packed.begin(), packed.end(), true, false);
  if (!all.is_object() || all["origin"] != origin) return std::nullopt;
  CheckedRules rules{.set = {.limits = all["limits"],
                             .calibration = all["calibration"],
                             .formats = all["formats"]},
                     .complaint = all["complaint"],
                     .usable = all["usable"]};
  for (const Json& fields : all["rules"]) rules.set.rules.push_back(rule_in(fields));
  return rules;
}

}  // namespace ucg
