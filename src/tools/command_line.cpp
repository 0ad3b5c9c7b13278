#include "tools/command_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "select/units.hpp"
#include "util/printable.hpp"

namespace ucg::tools {
namespace {

void add_sizes(std::string_view option, const std::string& text,
               std::vector<std::uint64_t>& sizes) {
  std::istringstream parts(text + ':');
  std::vector<std::uint64_t> numbers;
  for (std::string part; getline(parts, part, ':');) numbers.push_back(parse_bytes(option, part));
  sizes.push_back(numbers[0]);
  if (numbers.size() == 1) return;

  const std::uint64_t last = numbers[1];
  const std::uint64_t factor = numbers.size() > 2 ? numbers[2] : 2;
  if (numbers.size() > 3 || numbers[0] == 0 || numbers[0] > last || factor < 2)
    throw UsageError(fmt::format(
        "{}: '{}' is not FIRST:LAST[:FACTOR] with 0 < FIRST <= LAST and FACTOR > 1", option, text));
  while (sizes.back() <= last / factor) sizes.push_back(sizes.back() * factor);
}

}  // namespace

int run_tool(std::string_view name, const std::function<int()>& body) {
  try {
    const int status = body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const UsageError& error) {
    fmt::print(stderr, "{0}: {1}\nTry '{0} --help'.\n", name, printable_lines(error.what()));
    return usage_status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name, printable_lines(error.what()));
    return EXIT_FAILURE;
  }
}

std::uint64_t parse_bytes(std::string_view option, std::string_view text) {
  if (const std::optional<std::uint64_t> bytes = parse_size(text)) return *bytes;
  throw UsageError(fmt::format("{}: '{}' is not a size, such as 8, 4K or 16M", option, text));
}

double parse_seconds(std::string_view option, std::string_view text) {
  if (const auto time = parse_time(text)) return std::chrono::duration<double>(*time).count();
  throw UsageError(
      fmt::format("{}: '{}' is not a time, such as 500ms, 90s, 5m or 1h", option, text));
}

Collective parse_collective(std::string_view option, const std::string& text) {
  if (const auto collective = find_collective(as_name(text))) return *collective;
  std::string names;
  for (const CollectiveTraits& traits : collective_traits) names += fmt::format(" {}", traits.name);
  throw UsageError(fmt::format("{}: '{}' is not one of:{}", option, text, names));
}

std::vector<Collective> parse_collectives(std::string_view option,
                                          const std::vector<std::string>& names) {
  std::vector<Collective> collectives;
  for (const std::string& name : names) {
    if (as_name(name) == "all") return {all_collectives.begin(), all_collectives.end()};
    collectives.push_back(parse_collective(option, name));
  }
  return collectives;
}

std::vector<std::uint64_t> parse_sizes(std::string_view option,
                                       const std::vector<std::string>& texts) {
  std::vector<std::uint64_t> sizes;
  for (const std::string& text : texts) add_sizes(option, text, sizes);
  if (sizes.empty()) throw UsageError(fmt::format("{}: the list is empty", option));
  return sizes;
}

}  // namespace ucg::tools
