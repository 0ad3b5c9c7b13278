#include "tools/command_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace ucg::tools {

int run_tool(std::string_view name, const std::function<int()>& body) {
  try {
    const int status = body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const UsageError& error) {
    fmt::print(stderr, "{0}: {1}\nTry '{0} --help'.\n", name, error.what());
    return usage_status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name, error.what());
    return EXIT_FAILURE;
  }
}

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

std::uint64_t parse_bytes(std::string_view option, std::string_view text) {
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string unit = lower_case({stop, text.end()});
  unsigned shift = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool named = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (error == std::errc() && named && number <= UINT64_MAX >> shift) return number << shift;
    shift += 10;
  }
  throw UsageError(fmt::format("{}: '{}' is not a size, such as 8, 4K or 16M", option, text));
}

Collective parse_collective(std::string_view option, const std::string& text) {
  if (const auto collective = find_collective(lower_case(text))) return *collective;
  std::string names;
  for (const CollectiveTraits& traits : collective_traits) names += fmt::format(" {}", traits.name);
  throw UsageError(fmt::format("{}: '{}' is not one of:{}", option, text, names));
}

}  // namespace ucg::tools
