#include "select/rules/audit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

namespace ucg {
namespace {

// Beyond this, a rule gets the benefit of the doubt.
constexpr std::size_t most_pieces = 64;

// Narrows conditions to the values that a call of the collective can have.
Conditions possible_part(Collective collective, Conditions when) {
  const CollectiveTraits& traits = traits_of(collective);
  for (std::size_t fact = 0; fact < fact_count; ++fact)
    if (fact_traits[fact].yes_or_no) when.on[fact] = when.on[fact] & Interval{0, 1};
  if (!traits.reduces)
    when = when.with(Fact::commutative, exactly(1)).with(Fact::predefined_op, exactly(1));
  if (traits.geometry == Geometry::none || traits.geometry == Geometry::private_counts)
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

// The earlier rule that takes the last of this one's calls, if they take all.
const Rule* shadow_of(const Rule& rule, std::span<const Rule> earlier_rules) {
  std::vector<Conditions> left{possible_part(rule.collective, rule.when)};
  for (const Rule& earlier : earlier_rules) {
    const auto is_touched = [&](const Conditions& piece) { return overlap(piece, earlier.when); };
    if (earlier.collective != rule.collective || std::ranges::none_of(left, is_touched)) continue;
    std::vector<Conditions> remainder;
    for (const Conditions& piece : left)
      is_touched(piece) ? add_remainder(piece, earlier.when, remainder)
                        : remainder.push_back(piece);
    if (remainder.empty()) return &earlier;
    if (remainder.size() > most_pieces) break;
    left = std::move(remainder);
  }
  return nullptr;
}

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

std::string flaw_of(const Rule& rule, std::span<const Rule> earlier_rules) {
  const Conditions possible = possible_part(rule.collective, rule.when);
  if (is_void(rule.when))
    return "impossible: its conditions exclude each other, or its key is out of order";
  if (is_void(possible))
    return fmt::format("impossible: no {} has {}", traits_of(rule.collective).name,
                       describe(rule.when));
  if (const Rule* shadow = shadow_of(rule, earlier_rules))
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
  for (std::size_t index = 0; index < rules.size(); ++index) {
    if (rules[index].implied) continue;
    if (const std::string flaw = flaw_of(rules[index], rules.first(index)); !flaw.empty())
      findings.push_back(fmt::format("{}: the rule is {}", rules[index].source, flaw));
  }
  return findings;
}

}  // namespace ucg
