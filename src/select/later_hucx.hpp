// The ids that HUCX gave out after the release that UCG's numbered algorithms follow.
#pragma once

#include <string_view>

#include "algorithms/collective.hpp"

namespace ucg {

struct LaterId {
  Collective collective;
  unsigned id;
  std::string_view ours;
  std::string_view theirs = {};  // empty if ours is the same algorithm, and not just the nearest
};

// Null if HUCX has no such id, or if it is one of the registry's. `text` is as a user writes it.
const LaterId* find_later_id(Collective collective, std::string_view text);

}  // namespace ucg
