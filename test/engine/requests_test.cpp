// Non-blocking and persistent calls. One thread plays all ranks, so a call that waited would hang.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <thread>

#include "trial.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

using Data = std::vector<std::int64_t>;

class Requests : public testing::TestWithParam<const char*> {
 protected:
  static Variables variables() { return {{"SHM", GetParam()}}; }
};

INSTANTIATE_TEST_SUITE_P(SharedMemory, Requests, testing::Values("y", "n"));

TEST_P(Requests, ManyInFlightOnSeveralGroupsStartedInOppositeOrders) {
  World world(3, variables());
  const std::array groups = {world.new_groups(), world.new_groups()};
  std::deque<Trial> trials;
  std::vector<ucg_request_h> requests;
  for (std::uint32_t rank = 0; rank < world.size(); ++rank) {
    for (const std::uint32_t which : {rank % 2, 1 - (rank % 2)}) {
      std::mt19937 random(which);
      for (int call = 0; call < 100; ++call) {
        const Shape shape{
            .collective = static_cast<ucg_collective_t>(random() % UCG_COLLECTIVE_LAST),
            .size = world.size(),
            .root = static_cast<std::uint32_t>(random() % world.size()),
            .count = std::size_t{1} << random() % 16,
            .in_place = random() % 2 == 0};
        requests.push_back(start(groups[which][rank], trials.emplace_back(shape, rank).params()));
      }
    }
    world.progress(10);
  }
  world.finish();
  for (ucg_request_h request : requests) EXPECT_EQ(ucg_request_test(request), UCS_OK);
  for (const Trial& trial : trials) EXPECT_TRUE(trial.right());
}

TEST_P(Requests, PersistentOnesStartInAnyOrderAndSeeFreshData) {
  const World world(2, variables());
  std::array<std::array<Data, 2>, 2> data;
  std::array<std::array<ucg_request_h, 2>, 2> requests{};
  for (const std::uint32_t rank : {0, 1}) {
    for (const int which : {0, 1}) {
      data[rank][which].resize(5000);
      const ucg_collective_params_t params = sum_in_place(data[rank][which]);
      ASSERT_EQ(ucg_collective_init(world.group(rank), &params, &requests[rank][which]), UCS_OK);
    }
  }
  for (std::int64_t turn = 0; turn < 20; ++turn) {
    for (const int rank : {0, 1}) {
      for (const int which : {rank, 1 - rank}) {
        std::ranges::fill(data[rank][which], turn + (100L * which));
        ASSERT_EQ(ucg_request_start(requests[rank][which]), UCS_OK);
      }
    }
    world.finish();
    for (const int rank : {0, 1})
      for (const int which : {0, 1})
        EXPECT_EQ(data[rank][which], Data(5000, 2 * (turn + 100L * which)));
  }
}

TEST_P(Requests, RunToTheirEndAfterTheyAndTheirGroupAreFreed) {
  World world(2, variables());
  const World::Groups groups = world.new_groups();
  std::array data = {Data(3, 1), Data(3, 2)};
  int calls = 0;
  for (const int rank : {0, 1}) {
    ucg_collective_params_t params = sum_in_place(data[rank]);
    params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_DONE;
    params.done = [](ucs_status_t status, void* arg) {
      *static_cast<int*>(arg) += status == UCS_OK;
    };
    params.done_arg = &calls;
    ucg_request_free(start(groups[rank], params));
    ucg_group_destroy(groups[rank]);
  }
  world.finish();
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(data, (std::array{Data(3, 3), Data(3, 3)}));
}

// Rank 1 waits on another group, so it has to take whatever rank 0 puts in the way.
class EarlyMessages : public Requests {
 protected:
  EarlyMessages() : world(2, variables()), other(world.new_groups()) {
    for (const int rank : {0, 1}) start(world.group(rank), barrier);
    world.finish();
    start(other[1], barrier);
  }

  ~EarlyMessages() override { start(other[0], barrier); }

  World world;
  World::Groups other;
};

INSTANTIATE_TEST_SUITE_P(SharedMemory, EarlyMessages, testing::Values("y", "n"));

TEST_P(EarlyMessages, ARootCannotRunAheadWithoutBound) {
  Data sent(128, 7);
  int ahead = 0;
  for (bool ended = true; ended && ahead < 100000; ++ahead) {
    ucg_request_h request = start(world.group(0), bcast(sent, 0));
    world.progress(20);
    ended = ucg_request_test(request) == UCS_OK;
    ucg_request_free(request);
  }
  EXPECT_GT(ahead, 16);
  EXPECT_LT(ahead, 20000);

  std::vector<Data> received(ahead, Data(128));
  for (Data& data : received) start(world.group(1), bcast(data, 0));
  while (ucg_context_progress(world.context(0)) + ucg_context_progress(world.context(1)) > 1) {
  }
  EXPECT_EQ(received, std::vector<Data>(ahead, sent));
}

TEST_P(EarlyMessages, ALargeMessageWaitsForItsReceiver) {
  Data sent(4 << 20, 7);
  Data received(sent.size());
  ucg_request_h request = start(world.group(0), bcast(sent, 0));
  world.progress(5000);
  EXPECT_EQ(ucg_request_test(request), UCS_INPROGRESS);
  ucg_request_h receipt = start(world.group(1), bcast(received, 0));
  while (ucg_request_test(request) != UCS_OK || ucg_request_test(receipt) != UCS_OK)
    world.progress();
  EXPECT_EQ(received, sent);
}

TEST(Tcp, WhatARankHasFinishedSendingArrivesWithoutItsHelp) {
  setenv("UCG_UCX_TLS", "tcp,self", 1);
  const World world(2, {{"SHM", "n"}});
  unsetenv("UCG_UCX_TLS");
  for (const int rank : {0, 1}) start(world.group(rank), barrier);
  world.finish();

  // Rank 1 sleeps until the socket is full, and then rank 0 does.
  Data sent(12000, 7);
  int finished = 0;
  while (ucg_request_test(start(world.group(0), bcast(sent, 0))) == UCS_OK) ++finished;
  EXPECT_GT(finished, 0);
  for (int call = 0; call < finished; ++call) {
    Data received(sent.size());
    EXPECT_EQ(ucg_request_wait(start(world.group(1), bcast(received, 0))), UCS_OK);
    EXPECT_EQ(received, sent);
  }
  Data last(sent.size());
  start(world.group(1), bcast(last, 0));
  world.finish();
}

TEST(Threads, EachWithAGroupOfItsOwnShareOneContext) {
  constexpr int thread_count = 4;
  World world(2, {}, {}, UCG_CONTEXT_FLAG_THREADS);
  std::vector<World::Groups> groups(thread_count);
  std::ranges::generate(groups, [&world] { return world.new_groups(); });
  const auto work = [&groups](std::uint32_t rank, int thread) {
    std::mt19937 random(thread);
    for (int call = 0; call < 100; ++call) {
      const Trial trial(
          {.collective = static_cast<ucg_collective_t>(random() % UCG_COLLECTIVE_LAST),
           .size = 2,
           .count = std::size_t{1} << random() % 15,
           .ordered = call % 3 == 0},
          rank);
      if (call % 2 == 0) {
        EXPECT_EQ(ucg_collective_run(groups[thread][rank], &trial.params()), UCS_OK);
      } else {
        ucg_request_h request = start(groups[thread][rank], trial.params());
        EXPECT_EQ(ucg_request_wait(request), UCS_OK);
        ucg_request_free(request);
      }
      EXPECT_TRUE(trial.right());
    }
  };
  std::vector<std::jthread> threads;
  for (const std::uint32_t rank : {0, 1})
    for (int thread = 0; thread < thread_count; ++thread) threads.emplace_back(work, rank, thread);
}

}  // namespace
}  // namespace ucg::test
