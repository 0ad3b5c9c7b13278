// Words as users write them.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "util/printable.hpp"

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
  // Only the form $'...' can spell out what is not printable.
  const bool is_plain = printable(text) == text;
  std::string word;
  for (const char letter : text) {
    if (!is_plain && (letter == '\\' || letter == '\'')) word += '\\';
    word += is_plain && letter == '\'' ? R"('\'')" : std::string(1, letter);
  }
  return (is_plain ? "'" : "$'") + printable(word) + "'";
}

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\v\f";
  constexpr std::string_view no_break_space = "\xC2\xA0";  // comes with text from a web page
  for (std::size_t before = 0; std::exchange(before, text.size()) != text.size();) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    text = text.substr(0, text.find_last_not_of(blanks) + 1);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

// Without blanks, and the quotes that no shell has removed, as in ucx.conf.
inline std::string_view unquoted(std::string_view text) {
  text = trimmed(text);
  const bool quoted =
      text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? trimmed(text.substr(1, text.size() - 2)) : text;
}

// In the spelling of our tables: "Recursive-Doubling" is recursive_doubling.
inline std::string as_name(std::string_view text) {
  std::string name = in_lower_case(unquoted(text));
  for (char& letter : name)
    if (letter == '-' || letter == ' ') letter = '_';
  return name;
}

inline std::optional<bool> parse_yes_or_no(std::string_view text) {
  const std::string word = as_name(text);
  for (const char* yes : {"y", "yes", "on", "true", "1", "enable", "enabled"})
    if (word == yes) return true;
  for (const char* no : {"n", "no", "off", "false", "0", "disable", "disabled", "none"})
    if (word == no) return false;
  return std::nullopt;
}

// Empty if it is not set.
inline std::string from_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

}  // namespace ucg
