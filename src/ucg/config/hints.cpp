#include "ucg/config/hints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace ucg {
namespace {

constexpr unsigned choices = 64, values = 32;

// The algorithm, the radix and the segment size, as the digits of one number.
unsigned number_of(Collective collective, const Preference& preference) {
  const auto index = static_cast<unsigned>(preference.algorithm - algorithms_of(collective).data());
  const unsigned radix = std::max(preference.radix, 1U) - 1;
  const unsigned segment = preference.segment != 0 ? std::countr_zero(preference.segment) : 0;
  return index + (choices * (radix + (values * segment)));
}

}  // namespace

std::optional<Preference> Hints::decode(Collective collective, Code code) {
  if (code == no_hint) return std::nullopt;
  if (code == ucc || code == plugin)
    return Preference{.component = code == ucc ? ComponentId::ucc : ComponentId::plugin};
  if (code < first_algorithm) return Preference{.host = code == host};
  const unsigned radix = code / choices % values;
  const unsigned segment = code / choices / values;
  return Preference{.algorithm = &algorithms_of(collective)[(code % choices) - first_algorithm],
                    .radix = radix != 0 ? radix + 1 : 0,
                    .segment = segment != 0 ? std::uint64_t{1} << segment : 0};
}

bool Hints::set(Collective collective, const char* text) {
  Code& code = codes_[index_of(collective)];
  if (text == nullptr) {
    code = no_hint;
    return true;
  }
  const std::optional<Preference> preference = parse_hint(collective, text);
  if (preference && preference->algorithm != nullptr)
    code = static_cast<Code>(first_algorithm + number_of(collective, *preference));
  else if (preference && preference->component != ComponentId::none)
    code = preference->component == ComponentId::ucc ? ucc : plugin;
  else
    code = preference && preference->host ? host : automatic;
  return preference.has_value();
}

std::string Hints::describe_difference(const Hints& one, Rank its_rank, const Hints& other,
                                       Rank other_rank) {
  for (const Collective collective : all_collectives) {
    const auto spelling = [collective](const Hints& hints) {
      const auto preference = decode(collective, hints.code(collective));
      return preference ? spelling_of(*preference) : "unset";
    };
    if (one.code(collective) != other.code(collective))
      return fmt::format(
          "the hint ucg_{}_algorithm is {} on rank {} but {} on rank {}; give all ranks the same",
          traits_of(collective).name, spelling(one), its_rank, spelling(other), other_rank);
  }
  return {};
}

}  // namespace ucg
