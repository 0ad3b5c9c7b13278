// Every algorithm, with what it needs. Selection, fallbacks, tools and tests all read this table.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "algorithms/collective.hpp"
#include "algorithms/schedule.hpp"
#include "topo/layout.hpp"

namespace ucg {

// K-nomial radices, between and inside nodes.
struct Degrees {
  std::uint32_t inter_fanin = 8, inter_fanout = 8, intra_fanin = 2, intra_fanout = 2;

  bool operator==(const Degrees&) const = default;
};

// What shapes a schedule besides the layout and the root. Equal on all ranks.
struct Parameters {
  Degrees degrees;
  std::uint32_t radix = 2;  // of the algorithms that have one radix
  bool rank_order = false;  // the op is not commutative

  bool operator==(const Parameters&) const = default;
};

// Whose schedule to build.
//
// Bcast has only an output, and is never in place. Otherwise, in place:
//  - Scatter(v) and Reduce_scatter(_block) have only an input, and leave the result in this rank's
//    block of it, which for Reduce_scatter(_block) may be written throughout;
//  - the rest have only an output, which starts out holding the input.
// Where there is a root, only it can be in place, and only it has the buffer with a block for each
// rank, or Reduce's output. Exscan does not write rank 0's output.
struct Task {
  const Layout& layout;
  Rank rank;
  Rank root = 0;
  bool in_place = false;
  Parameters parameters;
};

struct Algorithm {
  Collective collective;
  std::string_view name;  // ends in a NUL
  unsigned id;            // HUCX's number, or 0
};

std::span<const Algorithm> algorithms_of(Collective collective);

Schedule build_schedule(const Algorithm& algorithm, const Task& task);

}  // namespace ucg
