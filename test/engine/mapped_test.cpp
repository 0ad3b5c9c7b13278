// Calls on memory from ucg_mem_alloc, which neighbours read and write in place.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory_resource>
#include <span>

#include "everything.hpp"
#include "topo/cpu_quota.hpp"
#include "trial.hpp"
#include "world.hpp"

// Senders write only where each rank has a CPU, so the machine claims to have more.
extern "C" __attribute__((visibility("default"), no_sanitize("address", "thread"))) long sysconf(
    int name) noexcept {
  return name == _SC_NPROCESSORS_ONLN ? 8 : __sysconf(name);
}

namespace ucg::test {
namespace {

// Meanwhile, every Trial has its buffers in the heap.
class Mapped : public testing::Test, std::pmr::memory_resource {
 protected:
  Mapped() {
    std::pmr::set_default_resource(this);
    setenv("HWLOC_SYNTHETIC", "package:1 pu:8", 1);
  }
  ~Mapped() override { std::pmr::set_default_resource(nullptr); }

  static std::size_t mappings(const std::string& rights) {
    std::ifstream maps("/proc/self/maps");
    std::size_t found = 0;
    for (std::string line; std::getline(maps, line);)
      found += occurrences(line, rights) * occurrences(line, "memfd:ucg_heap");
    return found;
  }
  static std::size_t readers() { return mappings(" r--s "); }
  // The owner is none.
  static std::size_t writers() { return mappings(" rw-s ") - 1; }

  static void bcast_from_first(const World& world) {
    world.run([&](std::uint32_t rank) {
      ucg_group_set_algorithm(world.group(rank), UCG_BCAST, "linear");
      for (const std::size_t count : {3000, 100'000, 3'000'000}) {
        const Trial trial({UCG_BCAST, world.size(), 0, count}, rank);
        EXPECT_EQ(ucg_collective_run(world.group(rank), &trial.params()), UCS_OK);
        EXPECT_TRUE(trial.right());
      }
    });
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void* memory = nullptr;
    if (ucg_mem_alloc(bytes, &memory) != UCS_OK) throw std::bad_alloc();
    return memory;
  }
  void do_deallocate(void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    EXPECT_EQ(ucg_mem_free(memory), UCS_OK);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

TEST_F(Mapped, EveryAlgorithmOnTwoRanks) { try_everything(2, {}); }
TEST_F(Mapped, EveryAlgorithmOnOneNode) { try_everything(3, {}); }
TEST_F(Mapped, EveryAlgorithmOnTwoNodes) { try_everything(4, {{"LAYOUT", "2x1x2"}}); }

TEST_F(Mapped, EachReaderMapsTheHeapUntilItEnds) {
  World world(3);
  bcast_from_first(world);
  EXPECT_EQ(readers(), 2U);
  EXPECT_EQ(writers(), 0U);
  world.close();
  EXPECT_EQ(readers(), 0U);
}

TEST_F(Mapped, AReaderThatRefusesGetsFragments) {
  const World world(3, {}, {{1, {{"SINGLE_COPY", "n"}}}});
  bcast_from_first(world);
  EXPECT_EQ(readers(), 1U);
}

TEST_F(Mapped, ALoneSenderWritesHalf) {
  if (const auto quota = read_cpu_quota(); quota && quota->cpus < 2) GTEST_SKIP();
  const World world(2);
  bcast_from_first(world);
  EXPECT_EQ(readers(), 1U);
  EXPECT_EQ(writers(), 1U);
}

TEST_F(Mapped, ASenderThatCannotWriteSendsItsHalfInFragments) {
  const World world(2, {}, {{0, {{"SINGLE_COPY", "n"}}}});
  bcast_from_first(world);
  EXPECT_EQ(readers(), 1U);
  EXPECT_EQ(writers(), 0U);
}

TEST_F(Mapped, ANonBlockingSenderNeedNotGoOn) {
  const World world(2);
  bcast_from_first(world);
  const Trial root({UCG_BCAST, 2, 0, 5000}, 0);
  const Trial other({UCG_BCAST, 2, 0, 5000}, 1);
  ucg_request_h request = start(world.group(0), root.params());
  EXPECT_EQ(ucg_request_wait(start(world.group(1), other.params())), UCS_OK);
  EXPECT_TRUE(other.right());
  EXPECT_EQ(ucg_request_wait(request), UCS_OK);
}

TEST_F(Mapped, NothingIsMappedWhereFailuresAreDetected) {
  const World world(2, {{"TIMEOUT", "5m"}});
  bcast_from_first(world);
  EXPECT_EQ(readers(), 0U);
}

// Rank 0 may have asked rank 1 to write when it finds the mistake of rank 2.
TEST_F(Mapped, AWrongCountFailsOnlyItsCallAndNothingIsWrittenLater) {
  const World world(3);
  testing::internal::CaptureStderr();
  world.run([&](std::uint32_t rank) {
    ucg_group_set_algorithm(world.group(rank), UCG_GATHER, "linear");
    for (std::uint32_t call = 0; call < 20; ++call) {
      const std::size_t count = rank == 1 + call % 2 ? 300'001 : 300'000;
      const Trial trial({UCG_GATHER, 3, 0, count}, rank);
      const ucs_status_t status = ucg_collective_run(world.group(rank), &trial.params());
      EXPECT_TRUE(rank != 0 || status == UCS_ERR_MESSAGE_TRUNCATED);
      const std::span output(static_cast<std::byte*>(trial.params().recv_buffer),
                             rank == 0 ? 24 * count : 0);
      std::ranges::fill(output, std::byte{1});
      EXPECT_EQ(ucg_collective_run(world.group(rank), &barrier), UCS_OK);
      EXPECT_EQ(std::ranges::count(output, std::byte{1}), std::ssize(output));
    }
  });
  EXPECT_GT(occurrences(testing::internal::GetCapturedStderr(), "ranks differ"), 0U);
  bcast_from_first(world);
}

TEST_F(Mapped, OtherMemoryIsNotFreed) {
  int other = 0;
  EXPECT_EQ(ucg_mem_free(&other), UCS_ERR_NO_ELEM);
  EXPECT_EQ(ucg_mem_free(nullptr), UCS_ERR_NO_ELEM);
}

}  // namespace
}  // namespace ucg::test
