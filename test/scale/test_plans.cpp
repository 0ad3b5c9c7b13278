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

TEST(Scale, AShortCallTouchesFewPeersAndLessThanAByteForEachRank) {
  for (const Layout& layout : {regular(1000, 2, 50), regular(ranks, 1, 1)}) {
    for (const Collective collective : {barrier, bcast, allreduce, reduce, allgather, gather,
                                        scatter, reduce_scatter_block, scan, exscan}) {
      for (const Rank rank : {Rank{0}, ranks / 3, ranks - 1}) {
        SCOPED_TRACE(testing::Message() << traits_of(collective).name << ", rank " << rank);
        const std::size_t before = allocated_bytes;
        const Choice choice = choose({}, {}, layout, {collective, 8});
        const Schedule schedule =
            build_schedule(*choice.algorithm, {layout, rank, 0, false, choice.parameters});
        EXPECT_LT(allocated_bytes - before, ranks);
        EXPECT_LT(peers_in(schedule), 200U);
      }
    }
  }
}

}  // namespace
}  // namespace ucg
