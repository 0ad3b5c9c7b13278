// Counts the engine's allocations and makes them fail, by replacing the allocator for this program.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>
#include <thread>
#include <utility>

#include "trial.hpp"
#include "world.hpp"

namespace {

thread_local std::size_t allocations = 0;
thread_local std::size_t allocated_bytes = 0;
thread_local std::size_t failing_allocation = 0;  // the count at which one fails
thread_local bool coarse_clock_stands_still = false;

// Null for the one that is to fail.
void* allocate(std::size_t bytes, std::size_t alignment, bool counts = true) {
  if (counts && ++allocations == failing_allocation) return nullptr;
  if (counts) allocated_bytes += bytes;
  void* memory = nullptr;
  return posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) == 0 ? memory : nullptr;
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (clock != CLOCK_MONOTONIC_COARSE || !coarse_clock_stands_still)
    return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  *time = {.tv_sec = 1};
  return 0;
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// The engine has an operator new of its own, which calls these.
static bool is_in_engine(const void* code) {
  dl_find_object found{};
  return _dl_find_object(const_cast<void*>(code), &found) == 0 &&
         std::strstr(found.dlfo_link_map->l_name, "/libucg") != nullptr;
}
void* malloc(std::size_t size) noexcept {
  return allocate(size, alignof(std::max_align_t), is_in_engine(__builtin_return_address(0)));
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocate(size, alignment, is_in_engine(__builtin_return_address(0)));
}
#else
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  if (void* memory = allocate(bytes, static_cast<std::size_t>(alignment))) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes) {
  return operator new(bytes, std::align_val_t{alignof(std::max_align_t)});
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t /*unused*/) noexcept {
  operator delete(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*unused*/) noexcept {
  operator delete(memory);
}
#endif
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
  // At each tick a rank polls some more, so a call could get more early data than any before it.
  coarse_clock_stands_still = true;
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
  coarse_clock_stands_still = false;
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

TEST(Allocation, ScratchStaysWhileItIsNeededAndGoesOnceItIsNot) {
  const World world(3);
  for (std::uint32_t rank = 0; rank < world.size(); ++rank)
    ucg_group_set_algorithm(world.group(rank), UCG_GATHER, "gather_as_allgather");
  const Shape large{UCG_GATHER, world.size(), 0, 1 << 15};
  const auto after_barriers = [&](int barriers) {
    for (; barriers > 0; --barriers) const Cost small(world, {UCG_BARRIER, world.size()});
    return Cost(world, large).bytes;
  };
  const std::size_t scratch = world.size() * large.count * sizeof(double);
  EXPECT_GT(after_barriers(0), scratch);
  for (int round = 0; round < 5; ++round) EXPECT_LT(after_barriers(500), scratch);
  EXPECT_GT(after_barriers(2500), scratch);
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

// Makes rank 1's allocation number `failing` fail, in a group's set-up or its first call. Returns
// false if there are not that many.
bool run_out_of_memory(const Variables& variables, std::size_t failing) {
  World world(3, variables, {}, UCG_CONTEXT_FLAG_DETECT_FAILURES);
  world.finish();
  std::size_t made = 0;
  const auto as_rank = [&](std::uint32_t rank, const auto& work) {
    allocations = made;
    failing_allocation = rank == 1 ? failing : 0;
    const auto result = work();
    failing_allocation = 0;
    if (rank == 1) made = allocations;
    return result;
  };

  Board board(world.size());
  std::deque<Trial> trials;
  std::vector<ucg_request_h> requests(world.size());
  std::vector<ucs_status_t> refusals(world.size());
  for (std::uint32_t rank = 0; rank < world.size(); ++rank) {
    const ucg_group_params_t params = board.params(rank);
    const Trial& trial = trials.emplace_back(Shape{UCG_ALLREDUCE, world.size(), 0, 50000}, rank);
    ucg_group_h group = nullptr;
    const auto create = [&] { return ucg_group_create(world.context(rank), &params, &group); };
    const auto post = [&] { return ucg_collective_start(group, &trial.params(), &requests[rank]); };
    // A refused group has told nobody, so it can be asked for again. A refused call takes its turn.
    EXPECT_TRUE(as_rank(rank, create) != UCS_ERR_NO_MEMORY || create() == UCS_OK);
    refusals[rank] = as_rank(rank, post);
  }
  for (unsigned unfinished = 1; std::exchange(unfinished, 0) > 0;)
    for (std::uint32_t rank = 0; rank < world.size(); ++rank)
      unfinished += as_rank(rank, [&] { return ucg_context_progress(world.context(rank)); });

  for (std::uint32_t rank = 0; rank < world.size(); ++rank) {
    const ucs_status_t status =
        refusals[rank] != UCS_OK ? refusals[rank] : ucg_request_test(requests[rank]);
    EXPECT_TRUE(status == UCS_OK ? trials[rank].right() : status == UCS_ERR_NO_MEMORY)
        << "allocation " << failing << ", rank " << rank << ", status " << status;
  }
  return made >= failing;
}

TEST(Allocation, OneThatFailsGivesEachRankAnErrorOrTheRightResult) {
  testing::internal::CaptureStderr();
  // In the second, rank 1 receives through the transport what it must pass on.
  for (const Variables& variables :
       {Variables{{"LAYOUT", "0.0,0.0,1.0"}},
        Variables{{"LAYOUT", "0.0,1.0,1.0"}, {"ALLREDUCE_ALGORITHM", "ring"}}})
    for (std::size_t failing = 1; run_out_of_memory(variables, failing);) ++failing;
  const std::string messages = testing::internal::GetCapturedStderr();
  EXPECT_GT(occurrences(messages, "allreduce on a group of 3 ranks: out of memory"), 0);
  EXPECT_GT(occurrences(messages, "but rank 1 has given up: Out of memory"), 0);
}

// The root runs ahead until a packet cannot leave at once, which its task should then take over.
// But the one task that it has is in use, and there is no memory for another.
TEST(Allocation, OneThatFailsLeavesNoPacketThatPointsIntoTheBuffer) {
  World world(2, {{"SHM", "n"}});
  const World::Groups other = world.new_groups();
  constexpr std::int64_t calls = 400;
  std::atomic<bool> is_root_warm = false;
  unsigned failures = 0;
  testing::internal::CaptureStderr();
  world.run([&](std::uint32_t rank) {
    std::vector<std::int64_t> data(512);
    const ucg_collective_params_t params = bcast(data, 0);
    ucg_collective_run(other[rank], &barrier);
    ucg_collective_run(world.group(rank), &params);
    ucg_request_h busy = rank == 0 ? start(other[rank], barrier) : nullptr;
    if (rank == 0) is_root_warm = true;
    while (!is_root_warm) ucg_context_progress(world.context(rank));
    if (rank == 1) std::this_thread::sleep_for(std::chrono::milliseconds(200));
    for (std::int64_t call = 1; call <= calls; ++call) {
      std::ranges::fill(data, rank == 0 ? call : 0);
      failing_allocation = rank == 0 && failures == 0 ? allocations + 1 : 0;
      const ucs_status_t status = ucg_collective_run(world.group(rank), &params);
      failing_allocation = 0;
      if (rank == 0 && status == UCS_ERR_NO_MEMORY) ++failures;
      EXPECT_TRUE(status == UCS_OK ? data == std::vector(512, call) : status == UCS_ERR_NO_MEMORY)
          << "rank " << rank << ", call " << call << ", status " << status;
    }
    EXPECT_EQ(ucg_request_wait(rank == 0 ? busy : start(other[rank], barrier)), UCS_OK);
  });
  testing::internal::GetCapturedStderr();
  EXPECT_EQ(failures, 1);
}

}  // namespace
}  // namespace ucg::test
