// Counts the engine's allocations, by replacing operator new for this program.
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>

#include "trial.hpp"
#include "world.hpp"

namespace {

thread_local std::size_t allocations = 0;
thread_local std::size_t allocated_bytes = 0;

void* allocate(std::size_t bytes, std::size_t alignment) {
  ++allocations;
  allocated_bytes += bytes;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) throw std::bad_alloc();
  return memory;
}

}  // namespace

#pragma GCC visibility push(default)
void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t /*unused*/) noexcept {
  operator delete(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*unused*/) noexcept {
  operator delete(memory);
}
#pragma GCC visibility pop

namespace ucg::test {
namespace {

// Has every rank make the call, from this thread, in an order that does not vary.
struct Cost {
  Cost(const World& world, const Shape& shape) {
    std::deque<Trial> trials;
    for (std::uint32_t rank = 0; rank < world.size(); ++rank) trials.emplace_back(shape, rank);
    allocations = allocated_bytes = 0;
    for (std::uint32_t rank = 0; rank < world.size(); ++rank)
      ucg_request_free(start(world.group(rank), trials[rank].params()));
    world.finish();
    count = allocations;
    bytes = allocated_bytes;
    for (const Trial& trial : trials) EXPECT_TRUE(trial.right());
  }

  std::size_t count, bytes;
};

TEST(Allocation, AWarmCallMakesNone) {
  const World world(4, {{"LAYOUT", "2x1x2"}});
  for (int kind = 0; kind < UCG_COLLECTIVE_LAST; ++kind) {
    for (const std::size_t count : {1, 1000, 100000}) {
      const Shape shape{static_cast<ucg_collective_t>(kind), world.size(), 1, count};
      const Cost cold(world, shape);
      if (count == 1) {
        EXPECT_GT(cold.count, 0);
      }
      for (int warm_up = 0; warm_up < 2; ++warm_up) const Cost lukewarm(world, shape);
      EXPECT_EQ(Cost(world, shape).count, 0)
          << ucg_collective_name(shape.collective) << ' ' << count;
    }
  }
}

TEST(Allocation, AWarmBlockingCallMakesNone) {
  const World world(2);
  world.run([&world](std::uint32_t rank) {
    std::vector<std::int64_t> data(1);
    for (std::uint32_t call = 0; call < 100; ++call) {
      if (call == 2) allocations = 0;
      for (const ucg_collective_params_t& params :
           {barrier, sum_in_place(data), bcast(data, call % 2)})
        ASSERT_EQ(ucg_collective_run(world.group(rank), &params), UCS_OK);
    }
    EXPECT_EQ(allocations, 0);
  });
}

TEST(Allocation, TenTimesTheMessageNeedsNoMoreScratch) {
  constexpr std::size_t count = 1 << 19;
  for (const auto collective : {UCG_BCAST, UCG_ALLREDUCE, UCG_REDUCE, UCG_SCAN}) {
    const World world(4, {{"LAYOUT", "2x1x2"}});
    const Cost first(world, {collective, world.size(), 0, count});
    EXPECT_LT(Cost(world, {collective, world.size(), 0, 10 * count}).bytes, count * sizeof(double))
        << ucg_collective_name(collective);
  }
}

TEST(Allocation, AnIdleGroupTakesUnder16KiBARank) {
  World world(8);
  world.finish();
  allocated_bytes = 0;
  const World::Groups groups = world.new_groups();
  for (ucg_group_h group : groups) ucg_request_free(start(group, barrier));
  world.finish();
  const std::size_t with_first_use = allocated_bytes;
  allocated_bytes = 0;
  for (ucg_group_h group : world.new_groups()) ucg_request_free(start(group, barrier));
  world.finish();
  EXPECT_LT(allocated_bytes, with_first_use);
  EXPECT_LT(allocated_bytes / world.size(), 16 << 10);
}

}  // namespace
}  // namespace ucg::test
