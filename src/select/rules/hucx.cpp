// The plan attributes of later HUCX releases, such as I:4S:200R:0-4096G:0-64I:12.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <functional>

#include "select/later_hucx.hpp"
#include "select/rules/formats.hpp"

namespace ucg {
namespace {

struct Plan {
  std::uint64_t id;
  std::uint64_t score = unbounded;
  Conditions when;
};

class AttributeReader {
 public:
  explicit AttributeReader(std::string_view text) : rest_(text) {}

  std::vector<Plan> plans() {
    std::vector<Plan> all;
    while (!rest_.empty()) {
      if (skip("i:"))
        all.push_back({number()});
      else if (all.empty())
        fail("I:<id>");
      else
        read_attribute(all.back());
    }
    return all;
  }

 private:
  void read_attribute(Plan& plan) {
    if (skip("s:"))
      plan.score = number();
    else if (skip("r:"))
      plan.when = plan.when.with(Fact::bytes, range());
    else if (skip("g:"))
      plan.when = plan.when.with(Fact::ranks, range());
    else
      fail("I:<id>, S:<score>, R:<bytes>-<bytes> or G:<ranks>-<ranks>");
  }

  // Its end does not count, and may be left out.
  Interval range() {
    const Interval from{number()};
    const bool has_end = skip("-") && !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9';
    const Interval both = has_end ? from & below(number()) : from;
    if (both.empty()) throw std::invalid_argument("a range must end after its start");
    return both;
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) fail("a whole number");
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  bool skip(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw std::invalid_argument(fmt::format("expected {} at {}", wanted, in_quotes(rest_)));
  }

  std::string_view rest_;
};

Rule rule_for(Collective collective, const Plan& plan, const std::string& variable) {
  const std::string id = std::to_string(plan.id);
  const std::optional<Preference> choice = parse_preference(collective, id);
  if (!choice) throw std::invalid_argument("HUCX has no algorithm " + id);
  Rule rule{.collective = collective,
            .when = plan.when,
            .choice = *choice,
            .source = variable,
            .implied = true};
  if (const LaterId* later = find_later_id(collective, id); later && !later->theirs.empty())
    rule.stands_for = fmt::format("HUCX's {} ({})", id, later->theirs);
  // HUCX counts every call whose sizes the ranks do not share as one of no bytes.
  if (tests_private_size(rule) && rule.when[Fact::bytes].holds(0))
    rule.when.on[static_cast<std::size_t>(Fact::bytes)] = {};
  return rule;
}

}  // namespace

void read_hucx_attributes(Collective collective, const std::string& variable, std::string_view text,
                          RuleSet& set) {
  std::vector<Rule> rules;
  try {
    const std::string compact = without(' ', in_lower_case(unquoted(text)));
    std::vector<Plan> plans = AttributeReader(compact).plans();
    if (plans.size() > most_rules) throw std::invalid_argument("it has too many plans");
    std::ranges::stable_sort(plans, std::greater{}, &Plan::score);
    for (const Plan& plan : plans) rules.push_back(rule_for(collective, plan, variable));
  } catch (const std::invalid_argument& cause) {
    // HUCX goes on too.
    set.warnings.push_back(fmt::format("{} is not valid: {}. Using auto", variable, cause.what()));
    return;
  }
  set.rules.insert(set.rules.end(), rules.begin(), rules.end());
}

}  // namespace ucg
