// What one of 100,000 ranks holds. It counts bytes by replacing operator new for this program.
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>
#include <set>

#include "../algorithms/layouts.hpp"
#include "select/select.hpp"

namespace {
std::size_t allocated_bytes = 0;
}  // namespace

#pragma GCC visibility push(default)
void* operator new(std::size_t bytes) {
  allocated_bytes += bytes;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
#pragma GCC visibility pop

namespace ucg {
namespace {

using enum Collective;
using test::regular;

constexpr Rank ranks = 100'000;

std::size_t peers_in(const Schedule& schedule) {
  std::set<Rank> peers;
  for (const Step& step : schedule.steps)
    if (!is_local(step.action)) peers.insert(step.peer);
  return peers.size();
}

TEST(Scale, ALayoutTakesAFewWordsForEachRank) {
  const std::size_t before = allocated_bytes;
  const Layout layout = regular(1000, 2, 50);
  EXPECT_GT(allocated_bytes - before, layout.size());
  EXPECT_LT(allocated_bytes - before, 256 * layout.size());
}

struct Bound {
  std::size_t peers, bytes;
};

// What a short call may take. Rank 0 is the root.
Bound bound_for(Collective collective, Rank rank) {
  constexpr Bound logarithmic{200, ranks};
  // A vector that doubles allocates less than four times what it holds, and sets come on top.
  constexpr std::size_t per_step = 6 * sizeof(Step);
  switch (collective) {
    // A copy for each block, since the blocks may lie anywhere.
    case allgatherv: return {logarithmic.peers, per_step * ranks};
    // Two or three hops, with a few times the square root of the ranks for peers. A block is packed
    // for each hop, and unpacked.
    case alltoall: return {1200, per_step * ranks * 4};
    // Only its two ends know a block's length, so no other rank can pass it on.
    case alltoallv:
    case alltoallw: return {ranks - 1, per_step * ranks * 2};
    case gatherv:
    case scatterv: return rank == 0 ? Bound{ranks - 1, per_step * ranks} : Bound{1, 1000};
    default: return logarithmic;
  }
}

TEST(Scale, AShortCallTouchesFewPeersAndLittleMemoryUnlessItsCountsForbidIt) {
  for (const Layout& layout : {regular(1000, 2, 50), regular(ranks, 1, 1)}) {
    for (const Collective collective : all_collectives) {
      const bool shares_size = traits_of(collective).geometry != Geometry::private_counts;
      for (const Rank rank : {Rank{0}, ranks / 3, ranks - 1}) {
        SCOPED_TRACE(testing::Message() << traits_of(collective).name << ", rank " << rank);
        const std::size_t before = allocated_bytes;
        const Choice choice = choose({}, {}, layout, {collective, shares_size ? 8U : 0U});
        const Schedule schedule =
            build_schedule(*choice.algorithm, {layout, rank, 0, false, choice.parameters});
        const Bound bound = bound_for(collective, rank);
        EXPECT_LT(allocated_bytes - before, bound.bytes);
        EXPECT_LE(peers_in(schedule), bound.peers);
      }
    }
  }
}

}  // namespace
}  // namespace ucg
