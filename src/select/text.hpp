// Words as users write them.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

namespace ucg {

// Not std::tolower, which follows the program's locale.
inline std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  return lower;
}

inline std::string in_upper_case(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper)
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  return upper;
}

inline std::string capitalised(std::string_view text) {
  return in_upper_case(text.substr(0, 1)).append(text.substr(1));
}

inline std::string without(char unwanted, std::string_view text) {
  std::string rest(text);
  std::erase(rest, unwanted);
  return rest;
}

inline std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

// Such as 8, 4K, 16 MB or 1GiB; all units are powers of two. Nothing if it is no size, or too
// large.
inline std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string unit = in_lower_case(without(' ', {stop, text.end()}));
  unsigned shift = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool named = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (error == std::errc() && named && number <= UINT64_MAX >> shift) return number << shift;
    shift += 10;
  }
  return std::nullopt;
}

// Empty if it is not set.
inline std::string from_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

}  // namespace ucg
