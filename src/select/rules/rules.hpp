// What every rules file is read into: a list in which the first rule that matches a call wins.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "select/select.hpp"

namespace ucg {

// What a rule can ask of a call. All ranks share each of them. A yes is 1 and a no is 0.
enum class Fact : std::uint8_t {
  ranks,
  nodes,
  ranks_per_node,       // the mean, rounded up
  full_ranks_per_node,  // the mean, rounded down
  bytes,                // as in Call
  full_bytes,           // the same, but a mean is rounded down
  total_bytes,          // of all ranks' blocks or vectors
  total_element_bytes,  // of one element on each rank
  count,                // bytes, in a reduction's elements; of all blocks if they may differ
  in_place,
  commutative,
  predefined_op,
  equal_blocks,
  power_of_two,       // ranks
  few_elements,       // fewer than the largest power of two within the ranks
  consecutive_nodes,  // each node holds consecutive ranks
};

struct FactTraits {
  std::string_view name;
  bool yes_or_no = false;
  bool needs_layout = false;
};

inline constexpr auto fact_traits = std::to_array<FactTraits>({
    {"ranks"},
    {"nodes", false, true},
    {"ranks_per_node", false, true},
    {"full_ranks_per_node", false, true},
    {"bytes"},
    {"full_bytes"},
    {"total_bytes"},
    {"total_element_bytes"},
    {"count"},
    {"in_place", true},
    {"commutative", true},
    {"predefined_op", true},
    {"equal_blocks", true},
    {"power_of_two", true},
    {"few_elements", true},
    {"consecutive_nodes", true, true},
});

constexpr const FactTraits& traits_of(Fact fact) {
  return fact_traits[static_cast<std::size_t>(fact)];
}

inline constexpr std::size_t fact_count = fact_traits.size();
inline constexpr std::uint64_t unbounded = UINT64_MAX;

// Both ends count.
struct Interval {
  std::uint64_t least = 0, most = unbounded;

  bool operator==(const Interval&) const = default;
  bool empty() const { return least > most; }
  bool holds(std::uint64_t value) const { return least <= value && value <= most; }
  Interval operator&(Interval other) const {
    return {std::max(least, other.least), std::min(most, other.most)};
  }
};

constexpr Interval exactly(std::uint64_t value) { return {value, value}; }
constexpr Interval below(std::uint64_t limit) {
  return limit > 0 ? Interval{0, limit - 1} : Interval{1, 0};
}

struct Conditions {
  Conditions with(Fact fact, Interval interval) const {
    Conditions narrower = *this;
    narrower.on[static_cast<std::size_t>(fact)] = (*this)[fact] & interval;
    return narrower;
  }
  Interval operator[](Fact fact) const { return on[static_cast<std::size_t>(fact)]; }
  bool operator==(const Conditions&) const = default;

  std::array<Interval, fact_count> on{};
};

inline bool is_void(const Conditions& when) {
  return std::ranges::any_of(when.on, &Interval::empty);
}

inline constexpr std::size_t most_rules = 10'000;
inline constexpr std::uint32_t largest_radix = 65536;

struct Rule {
  Collective collective;
  Conditions when;
  Preference choice;        // `auto` leaves the call to the built-in choice
  std::uint32_t radix = 0;  // 0 for these two: the cost model's
  std::uint64_t segment = 0;
  std::string source;      // "file:line"
  std::string stands_for;  // the file's own algorithm, if ours is only the nearest
  bool implied = false;    // by the format, so it is no mistake if it never applies
};

// Whether it tests a size that the ranks do not share, as in Alltoallv. Such a rule matches
// only once they have agreed on one.
bool tests_private_size(const Rule& rule);

// Null if no rule matches.
const Rule* find_rule(std::span<const Rule> rules, const Layout& layout, const Call& call);

// The rule that would win on every layout, if it chooses the host.
const Rule* find_host_rule(std::span<const Rule> rules, Rank ranks, const Call& call);

}  // namespace ucg
