// Rules that one process has read and checked, on their way to the others.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "select/rules/source.hpp"

namespace ucg {

struct CheckedRules {
  bool empty() const { return set.rules.empty() && set.formats.empty() && complaint.empty(); }

  RuleSet set;  // with no notes or warnings
  std::string complaint;
  bool usable = true;
};

// `origin` stands for all that has decided which rules were read.
std::vector<std::uint8_t> pack(const CheckedRules& rules, const std::string& origin);
// Nothing unless `pack` has made it, for this origin.
std::optional<CheckedRules> unpack(std::span<const std::uint8_t> packed, const std::string& origin);

}  // namespace ucg
