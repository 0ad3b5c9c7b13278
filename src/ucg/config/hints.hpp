// A group's own choices of algorithm, in a form that members can send each other.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "select/select.hpp"

namespace ucg {

class Hints {
 public:
  // Equal codes mean equal hints. Above the choice stand the radix and the segment, five bits each.
  using Code = std::uint16_t;
  enum : Code { no_hint, automatic, host, ucc, plugin, first_algorithm };

  Code code(Collective collective) const { return codes_[index_of(collective)]; }
  static std::optional<Preference> decode(Collective collective, Code code);

  // Null withdraws the hint. Returns false if the text names nothing, and then means `auto`.
  bool set(Collective collective, const char* text);

  // A message on the first hint in which two members differ.
  static std::string describe_difference(const Hints& one, Rank its_rank, const Hints& other,
                                         Rank other_rank);

  bool operator==(const Hints&) const = default;

 private:
  std::array<Code, collective_count> codes_{};
};

}  // namespace ucg
