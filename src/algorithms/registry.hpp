// Every algorithm, with what it needs. Selection, fallbacks, tools and tests all read this table.
#pragma once

#include <array>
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

struct Algorithm;
struct Neighbors;

inline constexpr std::size_t most_stages = 2;

// What runs one stage of a mock-up.
struct StageChoice {
  const Algorithm* algorithm = nullptr;
  std::uint32_t radix = 2, node_radix = 2, leaders = 1, blocks = 2;

  bool operator==(const StageChoice&) const = default;
};

// What shapes a schedule besides the layout and the root. Equal on all ranks.
struct Parameters {
  Degrees degrees;
  std::uint32_t radix = 2;       // of the algorithms that have one radix
  bool rank_order = false;       // the op is not commutative
  std::uint32_t node_radix = 2;  // of the tree inside a node, under leaders that use `radix`
  std::uint32_t leaders = 1;     // in each node, of the algorithms that have several
  std::uint32_t blocks = 2;      // in a pass, of the pipelines that choose how many
  bool rounds_once = false;      // the type is of half precision, and the algorithm can do so
  std::array<StageChoice, most_stages> stages{};  // of a mock-up
  const Neighbors* neighbors = nullptr;           // of a neighbourhood collective; this rank's own

  bool operator==(const Parameters&) const = default;
};

// Whose schedule to build.
//
// Bcast has only an output, and is never in place. Otherwise, in place:
//  - Scatter(v) and Reduce_scatter(_block) have only an input, and leave the result in this rank's
//    block of it, which for Reduce_scatter(_block) may be written throughout;
//  - the rest have only an output, which starts out holding the input.
// Where there is a root, only it can be in place, and only it has the buffer with a block for each
// rank, or Reduce's output. Exscan does not write rank 0's output, nor Bcast the root's.
// Alltoall(v, w) is in place on all ranks or on none; elsewhere ranks may differ.
struct ScheduleSpec {
  const Layout& layout;
  Rank rank;
  Rank root = 0;
  bool in_place = false;
  Parameters parameters;
  bool uneven = false;  // as a mock-up's stage, Geometry::equal may be given unequal blocks
};

// What an algorithm promises about the order of a reduction's operands. Each includes the last.
enum class Order : std::uint8_t {
  any,    // the op must be commutative
  ranks,  // rank order, if Parameters::rank_order asks for it
  fixed,  // one expression for each rank count, shared by all such algorithms of the collective
};

// What an algorithm asks of the layout and the call, as a set of bits.
namespace needs {
inline constexpr unsigned nothing = 0;
inline constexpr unsigned small_datatype = 1U << 0U;
inline constexpr unsigned bound_ranks = 1U << 1U;
inline constexpr unsigned even_nodes = 1U << 2U;
inline constexpr unsigned consecutive_nodes = 1U << 3U;
inline constexpr unsigned even_sockets = 1U << 4U;
inline constexpr unsigned shared_sockets = 1U << 5U;  // more than one rank a socket
inline constexpr unsigned power_of_two = 1U << 6U;    // ranks
}  // namespace needs

// The needs that a layout does not meet.
unsigned unmet_needs(const Layout& layout);

struct Recipe;

struct Algorithm {
  Collective collective;
  std::string_view name;  // ends in a NUL
  unsigned id;            // HUCX's number, or 0
  const Recipe* recipe;
  Order order;
  bool segmentable;  // its schedules may run once for each segment of the data
  // HUCX's numbered algorithms keep HUCX's needs, although their schedules suit any layout.
  unsigned needs;
  // Counts are private, and blocks pass through other ranks. So their lengths travel with them,
  // and ranges and scratch are as in Geometry::equal. Long blocks go by `linear` afterwards.
  bool relays = false;
  // If Parameters::rounds_once asks for it, no value that is rounded holds just a part of a node.
  bool rounds_once = false;
};

// The numbered ones come first, in the order of their ids, and the mock-ups last.
std::span<const Algorithm> algorithms_of(Collective collective);

// Null if there is none. The name is in lower case.
const Algorithm* find_algorithm(Collective collective, std::string_view name);
const Algorithm* find_algorithm(Collective collective, unsigned id);

Schedule build_schedule(const Algorithm& algorithm, const ScheduleSpec& spec);

}  // namespace ucg
