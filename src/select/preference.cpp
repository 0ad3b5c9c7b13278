// Preferences as users write them.
#include <charconv>

#include "select/later_hucx.hpp"
#include "select/select.hpp"
#include "util/text.hpp"

namespace ucg {

std::string_view name_of(ComponentId component) {
  constexpr auto names = std::to_array<std::string_view>({"auto", "ucc", "plugin"});
  return names[static_cast<std::size_t>(component)];
}

std::optional<Preference> parse_preference(Collective collective, std::string_view text) {
  const std::string word = as_name(text);
  unsigned id = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, id);
  const bool numeric = error == std::errc() && stop == end;
  if (word == "auto" || (numeric && id == 0)) return Preference{};
  if (word == "host") return Preference{.host = true};
  for (const ComponentId component : {ComponentId::ucc, ComponentId::plugin})
    if (word == name_of(component)) return Preference{.component = component};

  if (const LaterId* later = find_later_id(collective, word))
    return Preference{find_algorithm(collective, later->ours)};
  const Algorithm* algorithm =
      numeric ? find_algorithm(collective, id) : find_algorithm(collective, word);
  if (algorithm == nullptr) return std::nullopt;
  return Preference{algorithm};
}

std::string_view name_of(Preference preference) {
  if (preference.algorithm != nullptr) return preference.algorithm->name;
  return preference.host ? "host" : name_of(preference.component);
}

std::string preference_choices(Collective collective) {
  std::string choices = "auto (0), host";
  for (const Algorithm& algorithm : algorithms_of(collective)) {
    choices.append(", ").append(algorithm.name);
    if (algorithm.id != 0) choices.append(" (").append(std::to_string(algorithm.id)).append(")");
  }
  return choices + ", ucc, plugin";
}

}  // namespace ucg
