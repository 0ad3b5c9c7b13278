// What the tools' command lines have in common.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "algorithms/collective.hpp"
#include "util/text.hpp"

namespace ucg::tools {

inline constexpr int usage_status = 2;

// The command line is at fault.
struct UsageError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// Returns the body's exit status, or explains its exception on standard error.
int run_tool(std::string_view name, const std::function<int()>& body);

// These throw UsageError, naming the option.
std::uint64_t parse_bytes(std::string_view option, std::string_view text);  // 8, 4K, 16MiB, 1g
double parse_seconds(std::string_view option, std::string_view text);       // 90, 500ms, 5 min, 1h
Collective parse_collective(std::string_view option, const std::string& text);
// Names, or `all`.
std::vector<Collective> parse_collectives(std::string_view option,
                                          const std::vector<std::string>& names);
// Sizes, and ranges of the form FIRST:LAST[:FACTOR].
std::vector<std::uint64_t> parse_sizes(std::string_view option,
                                       const std::vector<std::string>& texts);

}  // namespace ucg::tools
