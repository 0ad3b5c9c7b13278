#include "select/rules/rules.hpp"

#include <bit>

#include "algorithms/composition.hpp"

namespace ucg {
namespace {

using Facts = std::array<std::uint64_t, fact_count>;

// In the order of Fact.
Facts facts_of(const Call& call, Rank ranks, std::uint32_t nodes, bool consecutive_nodes) {
  const std::uint64_t total =
      call.total != 0 ? call.total : bytes_of(Portion::p_times, call.bytes, ranks);
  const bool blocks_differ = traits_of(call.collective).geometry == Geometry::shared_counts;
  const std::uint64_t count =
      (blocks_differ ? total : call.bytes) / std::max<std::uint64_t>(call.element_size, 1);
  return {ranks,
          nodes,
          (ranks - 1) / nodes + 1,
          ranks / nodes,
          call.bytes,
          call.total != 0 ? call.total / ranks : call.bytes,
          total,
          bytes_of(Portion::p_times, call.element_size, ranks),
          count,
          call.in_place,
          call.commutative,
          call.predefined_op,
          call.equal_blocks,
          std::has_single_bit(ranks),
          count < std::bit_floor(ranks),
          consecutive_nodes};
}

const Rule* first_match(std::span<const Rule> rules, Collective collective, const Facts& facts,
                        bool knows_layout) {
  const auto found = std::ranges::find_if(rules, [&](const Rule& rule) {
    const bool lacks_size = facts[static_cast<std::size_t>(Fact::bytes)] == 0;
    if (rule.collective != collective || (lacks_size && tests_private_size(rule))) return false;
    for (std::size_t fact = 0; fact < fact_count; ++fact)
      if ((knows_layout || !fact_traits[fact].needs_layout) &&
          !rule.when.on[fact].holds(facts[fact]))
        return false;
    return true;
  });
  return found != rules.end() ? &*found : nullptr;
}

}  // namespace

bool tests_private_size(const Rule& rule) {
  constexpr std::array sizes = {Fact::bytes,       Fact::full_bytes,
                                Fact::total_bytes, Fact::total_element_bytes,
                                Fact::count,       Fact::few_elements};
  return traits_of(rule.collective).geometry == Geometry::private_counts &&
         std::ranges::any_of(sizes, [&rule](Fact size) { return rule.when[size] != Interval{}; });
}

const Rule* find_rule(std::span<const Rule> rules, const Layout& layout, const Call& call) {
  const Partition& nodes = layout.nodes();
  return first_match(rules, call.collective,
                     facts_of(call, layout.size(), nodes.units(), nodes.consecutive()), true);
}

const Rule* find_host_rule(std::span<const Rule> rules, Rank ranks, const Call& call) {
  const Rule* rule = first_match(rules, call.collective, facts_of(call, ranks, 1, true), false);
  if (rule == nullptr || !rule->choice.host) return nullptr;
  for (std::size_t fact = 0; fact < fact_count; ++fact)
    if (fact_traits[fact].needs_layout && rule->when.on[fact] != Interval{}) return nullptr;
  return rule;
}

}  // namespace ucg
