#include "select/rules/audit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

namespace ucg {
namespace {

// Narrows conditions to the values that a call of the collective can have.
Conditions possible_part(Collective collective, Conditions when) {
  const CollectiveTraits& traits = traits_of(collective);
  for (std::size_t fact = 0; fact < fact_count; ++fact)
    if (fact_traits[fact].yes_or_no) when.on[fact] = when.on[fact] & Interval{0, 1};
  if (!traits.reduces)
    when = when.with(Fact::commutative, exactly(1)).with(Fact::predefined_op, exactly(1));
  if (traits.geometry == Geometry::none)
    when = when.with(Fact::bytes, exactly(0)).with(Fact::total_bytes, exactly(0));
  const Interval within_ranks{1, when[Fact::ranks].most};
  when = when.with(Fact::nodes, within_ranks).with(Fact::ranks_per_node, within_ranks);
  if (is_void(when)) return when;
  // The fewest ranks whose mean, rounded up, is that many a node.
  std::uint64_t fewest = 0;
  if (__builtin_mul_overflow(when[Fact::nodes].least, when[Fact::ranks_per_node].least - 1,
                             &fewest))
    fewest = unbounded - 1;
  return when.with(Fact::ranks, {std::max(fewest + 1, when[Fact::nodes].least)});
}

// Adds the parts of `piece` that lie outside `taken`.
void add_remainder(Conditions piece, const Conditions& taken, std::vector<Conditions>& remainder) {
  for (std::size_t index = 0; index < fact_count; ++index) {
    const auto fact = static_cast<Fact>(index);
    const auto [least, most] = taken[fact];
    if (piece[fact].least < least) remainder.push_back(piece.with(fact, below(least)));
    if (piece[fact].most > most) remainder.push_back(piece.with(fact, {most + 1}));
    piece = piece.with(fact, taken[fact]);
  }
}

bool overlap(const Conditions& one, const Conditions& other) {
  return std::ranges::equal(one.on, other.on,
                            [](Interval a, Interval b) { return !(a & b).empty(); });
}

// The rules so far. The search among them has an allowance for each rule, so that its time is
// linear in their number. When that is spent, a rule gets the benefit of the doubt.
class EarlierRules {
 public:
  void add(const Rule& rule) {
    tests_left_ += tests_for_each_rule;
    if (is_void(rule.when) || tests_private_size(rule)) return;  // the latter lets first calls by
    std::vector<Run>& runs = runs_[index_of(rule.collective)];
    if (runs.empty() || runs.back().rules.size() == rules_in_a_run) runs.push_back({rule.when});
    runs.back().rules.push_back(&rule);
    for (std::size_t fact = 0; fact < fact_count; ++fact) {
      Interval& hull = runs.back().hull.on[fact];
      hull = {std::min(hull.least, rule.when.on[fact].least),
              std::max(hull.most, rule.when.on[fact].most)};
    }
  }

  // The one that takes the last of these calls, if they take all.
  const Rule* shadow_of(Collective collective, const Conditions& calls) {
    std::vector<Conditions> left{calls};
    for (const auto& [hull, rules] : runs_[index_of(collective)]) {
      if (tests_left_ < 0) return nullptr;
      if (!touches(hull, left)) continue;
      for (const Rule* earlier : rules) {
        if (touches(earlier->when, left)) left = outside(earlier->when, left);
        if (left.empty()) return earlier;
        if (left.size() > most_pieces) return nullptr;
      }
    }
    return nullptr;
  }

 private:
  static constexpr std::size_t rules_in_a_run = 64, most_pieces = 64;
  static constexpr std::ptrdiff_t tests_for_each_rule = 256;

  // Neighbours in a file are alike, so one test of their hull mostly rules out all of them.
  struct Run {
    Conditions hull;
    std::vector<const Rule*> rules;
  };

  bool touches(const Conditions& taken, const std::vector<Conditions>& pieces) {
    tests_left_ -= std::ssize(pieces);
    return std::ranges::any_of(pieces,
                               [&](const Conditions& piece) { return overlap(piece, taken); });
  }

  static std::vector<Conditions> outside(const Conditions& taken,
                                         const std::vector<Conditions>& pieces) {
    std::vector<Conditions> remainder;
    for (const Conditions& piece : pieces)
      overlap(piece, taken) ? add_remainder(piece, taken, remainder) : remainder.push_back(piece);
    return remainder;
  }

  std::array<std::vector<Run>, collective_count> runs_;
  std::ptrdiff_t tests_left_ = 1000 * tests_for_each_rule;
};

// What the algorithm needs and no call under the conditions has.
const char* misfit_of(const Algorithm& algorithm, const Conditions& when) {
  const auto [fewest, most] = when[Fact::ranks];
  const bool has_power_of_two = when[Fact::power_of_two].holds(1) && std::bit_floor(most) >= fewest;
  if ((algorithm.needs & needs::power_of_two) != 0 && !has_power_of_two)
    return "a rank count that is a power of two";
  if ((algorithm.needs & needs::consecutive_nodes) != 0 && !when[Fact::consecutive_nodes].holds(1))
    return "consecutive ranks on each node";
  if ((algorithm.needs & needs::even_nodes) != 0 && fewest == most &&
      when[Fact::nodes] == exactly(when[Fact::nodes].least) && most % when[Fact::nodes].least != 0)
    return "as many ranks on every node";
  if (algorithm.order == Order::any && !when[Fact::commutative].holds(1)) return "a commutative op";
  return nullptr;
}

std::string flaw_of(const Rule& rule, EarlierRules& earlier) {
  const Conditions possible = possible_part(rule.collective, rule.when);
  if (is_void(rule.when))
    return "impossible: its conditions exclude each other, or its key is out of order";
  if (is_void(possible))
    return fmt::format("impossible: no {} has {}", traits_of(rule.collective).name,
                       describe(rule.when));
  if (const Rule* shadow = earlier.shadow_of(rule.collective, possible))
    return fmt::format("shadowed: the rules up to {} take all of its calls", shadow->source);
  if (rule.choice.algorithm != nullptr)
    if (const char* need = misfit_of(*rule.choice.algorithm, possible))
      return fmt::format("impossible: {} needs {}", name_of(rule.choice), need);
  return {};
}

std::string describe(const FactTraits& fact, Interval interval) {
  const auto [least, most] = interval;
  if (interval.empty()) return fmt::format("no {}", fact.name);
  if (fact.yes_or_no) return fmt::format("{}{}", least == 0 ? "not " : "", fact.name);
  if (least == most) return fmt::format("{} {}", fact.name, least);
  if (most == unbounded) return fmt::format("{} >= {}", fact.name, least);
  if (least == 0) return fmt::format("{} <= {}", fact.name, most);
  return fmt::format("{} {}..{}", fact.name, least, most);
}

}  // namespace

std::string describe(const Conditions& when) {
  std::vector<std::string> parts;
  for (std::size_t fact = 0; fact < fact_count; ++fact)
    if (when.on[fact] != Interval{}) parts.push_back(describe(fact_traits[fact], when.on[fact]));
  return parts.empty() ? "always" : fmt::to_string(fmt::join(parts, ", "));
}

std::string describe_choice(const Rule& rule) {
  std::string text(name_of(rule.choice));
  if (rule.radix != 0) text += fmt::format(", radix {}", rule.radix);
  if (rule.segment != 0 && rule.choice.algorithm != nullptr && rule.choice.algorithm->segmentable)
    text += fmt::format(", segment {}", rule.segment);
  if (!rule.stands_for.empty()) text += fmt::format(" (the nearest to {})", rule.stands_for);
  return text;
}

std::vector<std::string> audit(std::span<const Rule> rules) {
  std::vector<std::string> findings;
  EarlierRules earlier;
  for (const Rule& rule : rules) {
    if (const std::string flaw = rule.implied ? "" : flaw_of(rule, earlier); !flaw.empty())
      findings.push_back(fmt::format("{}: the rule is {}", rule.source, flaw));
    earlier.add(rule);
  }
  return findings;
}

}  // namespace ucg
