// What a process holds for others, and what it lets others reach.
#include <gtest/gtest.h>
#include <sys/shm.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>
#include <span>
#include <sstream>
#include <thread>

#include "heap_in_use.hpp"
#include "trial.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

using Data = std::vector<std::int64_t>;

// Their ids, once for each time that they are attached.
std::multiset<int> segments() {
  std::multiset<int> ids;
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    std::string skipped;
    int id = 0;
    std::istringstream(line) >> skipped >> skipped >> skipped >> skipped >> id;
    if (line.find("/SYSV") != std::string::npos) ids.insert(id);
  }
  return ids;
}

ucg_collective_params_t to_rank_0(ucg_collective_t collective, const Data& own, Data& result) {
  ucg_collective_params_t params = bcast(result, 0);
  params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_OP;
  params.collective = collective;
  params.send_buffer = own.data();
  params.count = own.size();
  params.op = UCG_OP_SUM;
  return params;
}

class Bounds : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(SharedMemory, Bounds, testing::Values("y", "n"));

// The root waits for rank 1, while six others would send it 16 KiB in each of 2000 calls.
TEST_P(Bounds, EarlyDataIsBoundedForTheReceiverAsAWhole) {
  if (heap_in_use() == 0) GTEST_SKIP() << "a sanitizer has replaced the heap";
  World world(8, {{"SHM", GetParam()}, {"GATHER_ALGORITHM", "linear"}});
  // Connected at once, since a provider of libfabric takes memory of its own for that.
  const World::Groups other = world.new_groups([](ucg_group_params_t& params) {
    params.field_mask |= UCG_GROUP_PARAM_FIELD_FLAGS;
    params.flags = UCG_GROUP_FLAG_CONNECT;
  });
  world.finish();
  constexpr std::size_t count = 2048;
  std::size_t growth = 0;
  world.run([&](std::uint32_t rank) {
    const std::size_t before = heap_in_use();
    ucg_request_h late = rank != 1 ? start(other[rank], barrier) : nullptr;
    if (rank == 0) ucg_request_wait(late);
    if (rank == 1) {
      std::this_thread::sleep_for(std::chrono::milliseconds(700));
      growth = heap_in_use() - before;
      late = start(other[rank], barrier);
    }
    Data own(count);
    Data all(rank == 0 ? count * world.size() : 0);
    const ucg_collective_params_t gather = to_rank_0(UCG_GATHER, own, all);
    for (std::int64_t call = 0; call < 2000; ++call) {
      own.back() = call;
      ASSERT_EQ(ucg_collective_run(world.group(rank), &gather), UCS_OK);
      ASSERT_TRUE(rank != 0 || all.back() == call);
    }
    EXPECT_EQ(ucg_request_wait(late), UCS_OK);
  });
  EXPECT_LT(growth, 48 << 20);
}

class Credit : public testing::TestWithParam<ucg_collective_t> {};

INSTANTIATE_TEST_SUITE_P(StoredOrFolded, Credit, testing::Values(UCG_GATHER, UCG_REDUCE));

// Each call finds credit for all of its message, and then has to wait for the transport.
TEST_P(Credit, BoundsMessagesThatAreUnderWayTogether) {
  World world(2, {{"SHM", "n"}, {"REDUCE_ALGORITHM", "linear"}});
  const World::Groups other = world.new_groups();
  for (const int rank : {0, 1})
    for (ucg_group_h group : {world.group(rank), other[rank]}) start(group, barrier);
  world.finish();
  Data word(1);
  constexpr std::size_t count = 96 << 10;
  const Data block(count, 7);
  const Data expected = GetParam() == UCG_GATHER ? Data(2 * count, 7) : Data(count, 14);
  std::vector results(16, Data(expected.size()));
  const auto start_calls = [&](std::uint32_t rank) {
    // These fill the transport's queue.
    for (int call = 0; call < 1000; ++call) start(other[rank], bcast(word, 1));
    for (Data& result : results) start(world.group(rank), to_rank_0(GetParam(), block, result));
  };
  const std::size_t before = heap_in_use();
  start_calls(1);
  world.progress(20'000);
  EXPECT_LT(heap_in_use(), before + (5 << 20));
  start_calls(0);
  world.finish();
  EXPECT_TRUE(results == std::vector(16, expected));
}

// Ranks 0 and 2 have 12 MiB for each other, and rank 0 begins alone.
TEST(Exchange, OfLongMessagesGoesInPacketsAsFarAsCreditLasts) {
  const World world(3, {{"SHM", "n"}, {"ALLTOALLV_ALGORITHM", "linear"}});
  for (const int rank : {0, 1, 2}) start(world.group(rank), barrier);
  world.finish();
  const Shape shape{.collective = UCG_ALLTOALLV, .size = 3, .count = 1 << 20};
  const std::array trials{Trial(shape, 0), Trial(shape, 1), Trial(shape, 2)};
  const std::size_t before = heap_in_use();
  start(world.group(0), trials[0].params());
  world.progress(20'000);
  const std::size_t growth = heap_in_use() - before;
  EXPECT_TRUE(before == 0 || (growth > 1 << 20 && growth < 5 << 20)) << growth;
  for (const int rank : {1, 2}) start(world.group(rank), trials[rank].params());
  world.finish();
  EXPECT_TRUE(std::ranges::all_of(trials, &Trial::right));
}

// The others run ahead of the root until the queues between them are full.
TEST_P(Bounds, AShortMessageThatCannotLeaveAtOnceKeepsItsData) {
  const World world(3, {{"SHM", GetParam()}, {"REDUCE_ALGORITHM", "linear"}});
  world.run([&](std::uint32_t rank) {
    Data own(512);
    Data sum(own.size());
    const ucg_collective_params_t reduce = to_rank_0(UCG_REDUCE, own, sum);
    for (std::int64_t call = 0; call < 400; ++call) {
      if (rank == 0 && call == 1) std::this_thread::sleep_for(std::chrono::milliseconds(100));
      std::ranges::fill(own, call + rank);
      ASSERT_EQ(ucg_collective_run(world.group(rank), &reduce), UCS_OK);
      ASSERT_TRUE(rank != 0 || sum == Data(512, (3 * call) + 3)) << call;
    }
  });
}

TEST_P(Bounds, TheTimeoutCountsOnlyTimeSpentWaiting) {
  const World world(2, {{"SHM", GetParam()}, {"TIMEOUT", "400ms"}});
  std::vector data(2, Data(1 << 18, 1));
  const std::array requests{start(world.group(0), sum_in_place(data[0])),
                            start(world.group(1), sum_in_place(data[1]))};
  world.progress();
  std::this_thread::sleep_for(std::chrono::milliseconds(600));
  world.finish();
  for (ucg_request_h request : requests) EXPECT_EQ(ucg_request_test(request), UCS_OK);
  EXPECT_EQ(data[0], Data(1 << 18, 2));
}

TEST_P(Bounds, ErrnoStaysTheProgramsOwn) {
  const World world(2, {{"SHM", GetParam()}});
  world.run([&](std::uint32_t rank) {
    Data data(1 << 17);
    const ucg_collective_params_t sum = sum_in_place(data);
    errno = EDOM;
    const ucs_status_t status = ucg_collective_run(world.group(rank), &sum);
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(status, UCS_OK);
  });
}

TEST(Peers, ThatHaveLeftAreReleased) {
  const World lasting(1);
  std::size_t held_after_first = 0;
  for (int visitor = 0; visitor < 6; ++visitor) {
    {
      const World visiting(1);
      Board board(2);
      const std::array contexts{lasting.context(0), visiting.context(0)};
      std::array<ucg_group_h, 2> groups{};
      std::vector data(2, Data(50000, 1));
      for (const int rank : {0, 1}) {
        const ucg_group_params_t params = board.params(rank);
        ASSERT_EQ(ucg_group_create(contexts[rank], &params, &groups[rank]), UCS_OK);
        ucg_request_free(start(groups[rank], sum_in_place(data[rank])));
      }
      while (ucg_context_progress(contexts[0]) + ucg_context_progress(contexts[1]) > 0) {
      }
      EXPECT_EQ(data[0], Data(50000, 2));
      for (ucg_group_h group : groups) ucg_group_destroy(group);
    }
    lasting.progress(4096);
    if (visitor == 1) held_after_first = segments().size();
  }
  EXPECT_EQ(segments().size(), held_after_first);
}

// Whether some segment holds a few of this value in a row.
bool is_in_shared_memory(std::int64_t value) {
  return std::ranges::any_of(segments(), [value](int id) {
    shmid_ds state{};
    shmctl(id, IPC_STAT, &state);
    const std::unique_ptr<void, int (*)(const void*)> memory(shmat(id, nullptr, SHM_RDONLY), shmdt);
    const std::span words(static_cast<const std::int64_t*>(memory.get()),
                          state.shm_segsz / sizeof value);
    return !std::ranges::search_n(words, 64, value).empty();
  });
}

TEST(SharedSegments, ASumOfTwoRanksReplacesItsOperandsInTheirSlots) {
  const World world(2, {{"ALLREDUCE_ALGORITHM", "ring"}});
  world.run([&](std::uint32_t rank) {
    ucg_collective_run(world.group(rank), &barrier);
    Data data(8192, 1000 + rank);
    const ucg_collective_params_t sum = sum_in_place(data);
    EXPECT_EQ(ucg_collective_run(world.group(rank), &sum), UCS_OK);
    EXPECT_EQ(data, Data(8192, 2001));
  });
  EXPECT_TRUE(is_in_shared_memory(2001));
  EXPECT_FALSE(is_in_shared_memory(1000));
  EXPECT_FALSE(is_in_shared_memory(1001));
}

TEST(SharedSegments, AreForTheirOwnerAlone) {
  const World world(2);
  world.run([&](std::uint32_t rank) { ucg_collective_run(world.group(rank), &barrier); });
  ASSERT_GE(segments().size(), 4);
  for (const int id : segments()) {
    shmid_ds state{};
    ASSERT_EQ(shmctl(id, IPC_STAT, &state), 0);
    EXPECT_EQ(state.shm_perm.mode & 0777U, 0600);
  }
}

}  // namespace
}  // namespace ucg::test
