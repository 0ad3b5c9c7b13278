#include "select/fallbacks.hpp"

#include <span>

#include "algorithms/composition.hpp"

namespace ucg {
namespace {

// The one need that the registry states as an Order.
constexpr unsigned commutative_op = 1U << 31U;
// And the one that a Composition states.
constexpr unsigned mockup_memory = 1U << 30U;

constexpr std::uint64_t small_below = 16384;
constexpr unsigned recursive_doubling_id = 1;
constexpr unsigned default_id = 2;
constexpr unsigned ring_id = 4;

enum class Substitute : std::uint8_t {
  doubling_or_ring,
  hucx_default,
  node_aware_equivalent,
  automatic
};

struct Remedy {
  unsigned need;
  Substitute substitute;
  Fallback fallback;
};

// HUCX's rules in the order of checking, with its messages to the letter. No substitute has any of
// the needs that are checked later, so at most one rule applies.
constexpr auto numbered_rules = std::to_array<Remedy>({
    {commutative_op,
     Substitute::doubling_or_ring,
     {"non_commutative",
      "Current algorithm does not support non commutative operation, and switch to Recursive "
      "doubling or Ring Algorithm which may have unexpected performance"}},
    {needs::small_datatype,
     Substitute::doubling_or_ring,
     {"large_datatype",
      "Current algorithm does not support large datatype, and switch to Recursive doubling or "
      "Ring Algorithm which may have unexpected performance"}},
    {needs::bound_ranks,
     Substitute::hucx_default,
     {"unbound", "Current algorithm don't support bind-to none case, switch to default algorithm"}},
    {needs::even_nodes,
     Substitute::hucx_default,
     {"uneven_nodes",
      "Current algorithm don't support ppn unbalance case, switch to default algorithm"}},
    {needs::consecutive_nodes,
     Substitute::hucx_default,
     {"scattered_ranks",
      "Current algorithm demand rank number is continous. Switch default algorithm whose "
      "performance may be not the best"}},
    {needs::even_sockets,
     Substitute::node_aware_equivalent,
     {"uneven_sockets",
      "Warning: process number in every socket must be same in socket-aware algorithm, please "
      "make sure ppn must be even and '--map-by socket' included. Switch to corresponding "
      "node-aware algorithm already."}},
    {needs::shared_sockets, Substitute::node_aware_equivalent, {"one_rank_a_socket", ""}},
});

constexpr auto named_rules = std::to_array<Remedy>({
    {commutative_op,
     Substitute::automatic,
     {"non_commutative", "The algorithm needs a commutative operation, so auto chooses another"}},
    {needs::even_nodes,
     Substitute::automatic,
     {"uneven_nodes", "The algorithm needs as many ranks on every node, so auto chooses another"}},
    {needs::consecutive_nodes,
     Substitute::automatic,
     {"scattered_ranks",
      "The algorithm needs consecutive ranks on each node, so auto chooses another"}},
    {needs::power_of_two,
     Substitute::automatic,
     {"not_power_of_two",
      "The algorithm needs a rank count that is a power of two, so auto chooses another"}},
    {mockup_memory,
     Substitute::automatic,
     {"memory_limit",
      "The mock-up needs more than size_msg_buffer_bytes or size_int_buffer_bytes, so auto "
      "chooses another"}},
});

const Algorithm* substitute_for(const Algorithm& asked, Substitute substitute, const Call& call) {
  const bool long_allreduce = call.collective == Collective::allreduce && call.bytes >= small_below;
  switch (substitute) {
    case Substitute::doubling_or_ring:
      return find_algorithm(call.collective, long_allreduce ? ring_id : recursive_doubling_id);
    case Substitute::hucx_default:
      return find_algorithm(call.collective, long_allreduce ? ring_id : default_id);
    case Substitute::node_aware_equivalent: return find_algorithm(call.collective, asked.id - 1);
    case Substitute::automatic: break;
  }
  return nullptr;
}

}  // namespace

Obstacles::Obstacles(const Policy& policy, const Layout& layout, const Call& call)
    : call_(call),
      ranks_(layout.size()),
      limits_(policy.mockup_limits),
      unmet_(unmet_needs(layout)) {
  if (!traits_of(call.collective).reduces) return;
  if (!call.commutative) unmet_ |= commutative_op;
  if (call.element_size > policy.large_datatype) unmet_ |= needs::small_datatype;
}

unsigned Obstacles::against(const Algorithm& algorithm) const {
  if (const Composition* composition = composition_of(algorithm)) {
    const auto [message_bytes, ints_per_rank] = composition->charge;
    if (bytes_of(message_bytes, call_.bytes, ranks_) > limits_.messages ||
        sizeof(int) * ints_per_rank * ranks_ > limits_.ints)
      return mockup_memory;
  }
  return unmet_ & (algorithm.needs | (algorithm.order == Order::any ? commutative_op : 0));
}

Obstacles::Detour Obstacles::detour(const Algorithm& asked) const {
  using Rules = std::span<const Remedy>;
  for (const Remedy& rule : asked.id != 0 ? Rules(numbered_rules) : Rules(named_rules))
    if (against(asked) & rule.need)
      return {&rule.fallback, substitute_for(asked, rule.substitute, call_)};
  return {nullptr, &asked};
}

}  // namespace ucg
