// Words as users write them.
#pragma once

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

}  // namespace ucg
