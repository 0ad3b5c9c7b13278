#include "tools/sim/advice.hpp"

#include <cmath>

#include "select/rules/formats.hpp"

namespace ucg::sim {
namespace {

// The last size that goes with the smaller: halfway, on a logarithmic scale.
std::uint64_t border(std::uint64_t smaller, std::uint64_t larger) {
  const double mean = std::sqrt(static_cast<double>(smaller) * static_cast<double>(larger));
  return std::clamp(static_cast<std::uint64_t>(mean), smaller, larger - 1);
}

}  // namespace

std::string rules_json(const Layout& layout, const Winners& winners,
                       const Calibration& calibration) {
  std::vector<Rule> rules;
  for (const auto& [collective, by_size] : winners) {
    Conditions when = Conditions()
                          .with(Fact::ranks, exactly(layout.size()))
                          .with(Fact::nodes, exactly(layout.nodes().units()));
    if (traits_of(collective).reduces) when = when.with(Fact::commutative, exactly(1));
    std::uint64_t least = by_size.begin()->first;
    for (auto next = by_size.begin(); next != by_size.end();) {
      const auto [bytes, winner] = *next++;
      if (next != by_size.end() && next->second == winner) continue;
      const std::uint64_t most = next == by_size.end() ? bytes : border(bytes, next->first);
      if (winner != nullptr)
        rules.push_back({collective, when.with(Fact::bytes, {least, most}), {winner}});
      least = most + 1;
    }
  }
  return own_rules_json(rules, {}, calibration);
}

}  // namespace ucg::sim
