// How a call's bytes divide into segments, and a segment into blocks. The executor and the
// simulator both go by this.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace ucg {

inline constexpr std::uint32_t most_segments_in_flight = 3;

// Equal on all ranks.
struct Segmenting {
  std::uint64_t bytes = 0;      // the most of a block that one pass moves; 0 for all of it
  std::uint32_t in_flight = 1;  // passes that run at once, each with its own scratch
  // Private counts have no passes. Unless this is 0, a round's sends on a transport are together
  // about so many bytes ahead of its receives at most.
  std::uint32_t window = 0;
};

// Segment i is bytes [i * window, i * window + length(i)) of the vector, or else of every block.
struct Segments {
  Segments() = default;
  // `blocks` is 1 unless the extent is that of a vector. A grain is never cut.
  Segments(std::size_t its_extent, std::size_t grain, std::uint64_t block_bytes, std::size_t blocks)
      : extent(its_extent), window(its_extent) {
    if (block_bytes == 0 || block_bytes >= extent) return;
    window = std::min(extent, std::max<std::size_t>(block_bytes / grain, 1) * grain * blocks);
    count = ((extent - 1) / window) + 1;
  }

  std::size_t length(std::size_t index) const { return std::min(window, extent - index * window); }

  std::size_t extent = 0, window = 0, count = 1;
};

// A vector's segment in nearly equal blocks, the longer ones first. Further blocks repeat them.
struct SplitBlocks {
  SplitBlocks() = default;
  SplitBlocks(std::size_t bytes, std::size_t its_grain, std::size_t its_count)
      : grain(its_grain),
        count(its_count),
        length(count > 1 ? bytes / grain / count * grain : bytes),
        longer(count > 1 ? bytes / grain % count : 0) {}

  std::size_t offset(std::size_t block) const {
    return (block * length) +
           (((block / count * longer) + std::min(block % count, longer)) * grain);
  }

  std::size_t grain = 1, count = 1;
  std::size_t length = 0;  // of the shorter ones
  std::size_t longer = 0;  // how many hold one grain more
};

}  // namespace ucg
