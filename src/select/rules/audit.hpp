// What rules mean, in words, and which of them can never apply.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "select/rules/rules.hpp"

namespace ucg {

// Such as "ranks 4..8, bytes <= 4096, commutative"; "always" if there are none.
std::string describe(const Conditions& when);
// Such as "knomial, radix 4".
std::string describe_choice(const Rule& rule);

// A line for each rule that is shadowed or impossible, starting with its file and line.
std::vector<std::string> audit(std::span<const Rule> rules);

}  // namespace ucg
