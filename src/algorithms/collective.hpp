// What each collective does with its buffers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ucg {

// In the order of ucg_collective_t.
enum class Collective : std::uint8_t {
  barrier,
  bcast,
  allreduce,
  reduce,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  gather,
  gatherv,
  scatter,
  scatterv,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  exscan,
};

// How a call's buffers divide into the blocks that schedules speak of.
enum class Geometry : std::uint8_t {
  // No data: messages are signals.
  none,
  // One vector, cut into Schedule::blocks nearly equal blocks. Scratch block i is as long as
  // block (i mod blocks).
  split,
  // One block a rank, all equally long, and so are those of the scratch.
  equal,
  // One block a rank, of lengths that all ranks know. Scratch block i is as long as rank
  // (i mod size)'s. Allgatherv's output blocks are not adjacent, so a range there holds one block.
  shared_counts,
  // One block a rank, of lengths that only its two ends know. No scratch, and one block a range,
  // unless the algorithm relays.
  private_counts,
};

struct CollectiveTraits {
  std::string_view name;  // ends in a NUL
  Geometry geometry;
  bool rooted = false;
  bool reduces = false;
  bool input_per_rank = false;   // the input holds a block for each rank, not just this rank's
  bool output_per_rank = false;  // likewise
  bool synchronizes = false;     // no rank finishes before all have started
};

inline constexpr auto collective_traits = std::to_array<CollectiveTraits>({
    // clang-format off
    // name                  geometry                  rooted reduces input  output synchronizes
    {"barrier",              Geometry::none,           false, false,  false, false, true},
    {"bcast",                Geometry::split,          true,  false,  false, false, false},
    {"allreduce",            Geometry::split,          false, true,   false, false, true},
    {"reduce",               Geometry::split,          true,  true,   false, false, false},
    {"allgather",            Geometry::equal,          false, false,  false, true,  true},
    {"allgatherv",           Geometry::shared_counts,  false, false,  false, true,  false},
    {"alltoall",             Geometry::equal,          false, false,  true,  true,  true},
    {"alltoallv",            Geometry::private_counts, false, false,  true,  true,  false},
    {"alltoallw",            Geometry::private_counts, false, false,  true,  true,  false},
    {"gather",               Geometry::equal,          true,  false,  false, true,  false},
    {"gatherv",              Geometry::private_counts, true,  false,  false, true,  false},
    {"scatter",              Geometry::equal,          true,  false,  true,  false, false},
    {"scatterv",             Geometry::private_counts, true,  false,  true,  false, false},
    {"reduce_scatter",       Geometry::shared_counts,  false, true,   true,  false, false},
    {"reduce_scatter_block", Geometry::equal,          false, true,   true,  false, true},
    {"scan",                 Geometry::split,          false, true,   false, false, false},
    {"exscan",               Geometry::split,          false, true,   false, false, false},
    // clang-format on
});

inline constexpr std::size_t collective_count = collective_traits.size();

constexpr std::size_t index_of(Collective collective) {
  return static_cast<std::size_t>(collective);
}

constexpr const CollectiveTraits& traits_of(Collective collective) {
  return collective_traits[index_of(collective)];
}

// Whether a call in place has only an input, rather than only an output.
constexpr bool result_stays_in_input(const CollectiveTraits& traits) {
  return traits.input_per_rank && !traits.output_per_rank;
}

inline constexpr auto all_collectives = [] {
  std::array<Collective, collective_count> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Collective>(i);
  return all;
}();

constexpr std::optional<Collective> find_collective(std::string_view name) {
  for (const Collective collective : all_collectives)
    if (traits_of(collective).name == name) return collective;
  return std::nullopt;
}

}  // namespace ucg
