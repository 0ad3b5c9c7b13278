// UCG's own variables in the environment.
#pragma once

#include <unistd.h>

#include <map>
#include <string>
#include <string_view>

namespace ucg {

inline constexpr std::string_view settings_prefix = "UCX_BUILTIN_";

// By their whole names. Two with this prefix belong to UCX.
inline std::map<std::string, std::string> settings_in_environment() {
  std::map<std::string, std::string> found;
  for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (text.starts_with(settings_prefix) && !text.starts_with("UCX_BUILTIN_MEMCPY_M") &&
        equals != std::string_view::npos)
      found.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return found;
}

}  // namespace ucg
