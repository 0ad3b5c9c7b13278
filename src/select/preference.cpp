// Preferences as users write them.
#include <algorithm>
#include <bit>
#include <charconv>

#include "select/later_hucx.hpp"
#include "select/select.hpp"
#include "select/units.hpp"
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

std::optional<Preference> parse_hint(Collective collective, std::string_view text) {
  text = trimmed(unquoted(text));
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) return parse_preference(collective, text);
  const std::size_t blank = text.find_last_of(" \t", equals);
  if (blank == std::string_view::npos || std::ranges::count(text, '=') > 2) return std::nullopt;
  std::optional<Preference> hint = parse_hint(collective, text.substr(0, blank));
  const std::string key = as_name(text.substr(blank + 1, equals - blank - 1));
  const std::uint64_t value = parse_size(text.substr(equals + 1)).value_or(0);
  if (!hint || hint->algorithm == nullptr || value < 2) return std::nullopt;
  if (key == "radix" && value <= 32)
    hint->radix = value;
  else if (key == "segment" && std::has_single_bit(value) && value <= UINT32_MAX)
    hint->segment = value;
  else
    return std::nullopt;
  return hint;
}

std::string spelling_of(Preference hint) {
  std::string text(name_of(hint));
  if (hint.radix != 0) text += " radix=" + std::to_string(hint.radix);
  if (hint.segment != 0) text += " segment=" + std::to_string(hint.segment);
  return text;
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
