// The progress thread. Unless a test says otherwise, its one thread makes no call while it waits.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cmath>
#include <csignal>
#include <deque>
#include <filesystem>
#include <fstream>
#include <random>
#include <semaphore>
#include <thread>

#include "trial.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

using namespace std::chrono_literals;
using Data = std::vector<std::int64_t>;

class Background : public testing::TestWithParam<const char*> {
 protected:
  static Variables variables(Variables more = {}) {
    more["SHM"] = GetParam();
    return more;
  }
};

INSTANTIATE_TEST_SUITE_P(SharedMemory, Background, testing::Values("y", "n"));

bool has_news(ucg_context_h context, std::chrono::milliseconds patience = 60s) {
  pollfd awaited{.events = POLLIN};
  EXPECT_EQ(ucg_context_get_efd(context, &awaited.fd), UCS_OK);
  return poll(&awaited, 1, static_cast<int>(patience.count())) == 1;
}

// For the requests that have not ended as they started.
void await_threads(const World& world) {
  for (std::uint32_t rank = 0; rank < world.size(); ++rank)
    ASSERT_TRUE(ucg_context_unfinished(world.context(rank)) == 0 || has_news(world.context(rank)));
}

std::vector<std::filesystem::path> progress_threads() {
  std::vector<std::filesystem::path> threads;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name == "ucg_progress") threads.push_back(task.path());
  }
  return threads;
}

TEST_P(Background, EveryCollectiveEndsWhenLeftAlone) {
  const World world(3, variables(), {}, UCG_CONTEXT_FLAG_PROGRESS_THREAD);
  world.finish();
  for (int collective = 0; collective < UCG_COLLECTIVE_LAST; ++collective)
    for (const std::size_t count : {1, 70'000}) {
      const Shape shape{static_cast<ucg_collective_t>(collective), world.size(), 1, count};
      std::deque<Trial> trials;
      std::vector<ucg_request_h> requests;
      requests.reserve(world.size());
      for (std::uint32_t rank = 0; rank < world.size(); ++rank)
        requests.push_back(start(world.group(rank), trials.emplace_back(shape, rank).params()));
      await_threads(world);
      for (std::uint32_t rank = 0; rank < world.size(); ++rank) {
        ASSERT_EQ(ucg_request_test(requests[rank]), UCS_OK) << collective << ' ' << count;
        EXPECT_TRUE(trials[rank].right());
        EXPECT_FALSE(has_news(world.context(rank), 0ms));
        ucg_request_free(requests[rank]);
      }
    }
}

TEST_P(Background, CallbacksAndAUsersOpWaitForTheProgram) {
  const World world(2, variables(), {}, UCG_CONTEXT_FLAG_PROGRESS_THREAD);
  world.finish();
  std::vector<std::thread::id> callers;
  std::deque<Data> data;
  for (const bool has_user_op : {false, true})
    for (std::uint32_t rank = 0; rank < world.size(); ++rank) {
      ucg_collective_params_t params = sum_in_place(data.emplace_back(100'000, 1));
      params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_DONE | UCG_COLLECTIVE_PARAM_FIELD_USER_OP;
      params.done = [](ucs_status_t /*status*/, void* arg) {
        static_cast<decltype(callers)*>(arg)->push_back(std::this_thread::get_id());
      };
      params.done_arg = params.user_op.arg = &callers;
      params.user_op.combine = [](const void*, void*, std::size_t, void* arg) {
        static_cast<decltype(callers)*>(arg)->push_back(std::this_thread::get_id());
      };
      if (has_user_op) params.op = UCG_OP_USER;
      start(world.group(rank), params);
    }
  await_threads(world);
  std::this_thread::sleep_for(50ms);
  world.finish();
  EXPECT_GT(callers.size(), 4U);
  EXPECT_THAT(callers, testing::Each(std::this_thread::get_id()));
}

TEST_P(Background, DoneComesOnTheThreadIfAsked) {
  const World world(2, variables(), {}, UCG_CONTEXT_FLAG_DONE_ON_THREAD);
  world.finish();
  std::counting_semaphore ends(0);
  std::deque<Data> data;
  for (const std::size_t count : {100'000, 200'000})
    for (std::uint32_t rank = 0; rank < world.size(); ++rank) {
      ucg_collective_params_t params = sum_in_place(data.emplace_back(count, 1));
      params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_DONE;
      params.done = [](ucs_status_t, void* arg) { static_cast<decltype(ends)*>(arg)->release(); };
      params.done_arg = &ends;
      start(world.group(rank), params);
    }
  for (std::size_t end = 0; end < data.size(); ++end) ASSERT_TRUE(ends.try_acquire_for(60s));
  for (const Data& sums : data) EXPECT_EQ(sums, Data(sums.size(), 2));
}

TEST_P(Background, ASumHasTheRoundingOfItsStartWhoeverFoldsIt) {
  for (const char* progress : {"auto", "caller"}) {
    const World world(2, variables({{"PROGRESS", progress}}), {}, UCG_CONTEXT_FLAG_PROGRESS_THREAD);
    world.finish();
    for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_TONEAREST}) {
      std::vector values{std::vector(100'000, 1.0), std::vector(100'000, 1e-30)};
      std::fesetround(rounding);
      for (std::uint32_t rank = 0; rank < world.size(); ++rank) {
        Data none;
        ucg_collective_params_t params = sum_in_place(none);
        params.recv_buffer = values[rank].data();
        params.count = values[rank].size();
        params.type = UCG_TYPE_DOUBLE;
        start(world.group(rank), params);
      }
      std::fesetround(FE_TONEAREST);
      await_threads(world);
      world.finish();
      const double sum = rounding == FE_UPWARD ? std::nextafter(1.0, 2.0) : 1.0;
      for (const std::vector<double>& sums : values) EXPECT_EQ(sums, std::vector(sums.size(), sum));
    }
  }
}

TEST_P(Background, ARequestFailsAtItsDeadline) {
  World world(2, variables(), {}, UCG_CONTEXT_FLAG_PROGRESS_THREAD);
  const World::Groups others = world.new_groups();
  world.finish();
  ucg_collective_params_t params = barrier;
  params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_TIMEOUT;
  params.timeout_ns = 30'000'000;
  testing::internal::CaptureStderr();
  ucg_request_h request = start(world.group(0), params);
  await_threads(world);
  EXPECT_EQ(ucg_request_test(request), UCS_ERR_TIMED_OUT);
  EXPECT_EQ(ucg_collective_run(others[0], &params), UCS_ERR_TIMED_OUT);
  EXPECT_EQ(occurrences(testing::internal::GetCapturedStderr(),
                        "after its timeout of 0.03s, rank 0 still waits for rank 1"),
            2U);
}

// Each rank has a thread of its own here, which comes and goes at random.
TEST_P(Background, TheContextChangesHandsAtAnyMoment) {
  for (const std::uint64_t flags : {0, int{UCG_CONTEXT_FLAG_THREADS}}) {
    const World world(3, variables({{"WAIT", "sleep"}}), {},
                      flags | UCG_CONTEXT_FLAG_PROGRESS_THREAD);
    world.run([&](std::uint32_t rank) {
      std::mt19937 shared(1);
      std::mt19937 own(rank);
      const auto draw = [&] {
        return Shape{.collective = static_cast<ucg_collective_t>(shared() % UCG_COLLECTIVE_LAST),
                     .size = world.size(),
                     .root = static_cast<std::uint32_t>(shared() % world.size()),
                     .count = std::size_t{1} << shared() % 16,
                     .ordered = shared() % 8 == 0};
      };
      for (int round = 0; round < 150; ++round) {
        const Trial pending(draw(), rank);
        const Trial blocking(draw(), rank);
        ucg_request_h request = start(world.group(rank), pending.params());
        for (unsigned tests = own() % 4; tests > 0; --tests) {
          std::this_thread::sleep_for(1us * (1U << own() % 12));
          own() % 2 == 0 ? void(ucg_request_test(request))
                         : void(ucg_context_progress(world.context(rank)));
        }
        ASSERT_EQ(ucg_collective_run(world.group(rank), &blocking.params()), UCS_OK);
        ASSERT_EQ(ucg_request_wait(request), UCS_OK);
        ucg_request_free(request);
        ASSERT_TRUE(pending.right() && blocking.right());
      }
    });
  }
}

TEST(ProgressThread, IsOptionalBlocksAllSignalsAndEndsWithItsContext) {
  for (const bool is_wanted : {false, true}) {
    World world(2, {}, {}, is_wanted ? UCG_CONTEXT_FLAG_PROGRESS_THREAD : 0);
    world.finish();
    EXPECT_THAT(progress_threads(), testing::IsEmpty());
    start(world.group(0), barrier);
    const std::vector threads = progress_threads();
    start(world.group(1), barrier);
    ASSERT_EQ(threads.size(), is_wanted ? 1U : 0U);
    for (const std::filesystem::path& thread : threads) {
      std::ifstream status(thread / "status");
      for (std::string word; status >> word && word != "SigBlk:";) continue;
      std::uint64_t blocked = 0;
      status >> std::hex >> blocked;
      for (const int signal : {SIGINT, SIGTERM, SIGALRM, SIGUSR1, SIGCHLD, SIGPROF, SIGRTMAX})
        EXPECT_TRUE((blocked >> (signal - 1)) & 1U) << signal;
    }
    world.close();
    while (!progress_threads().empty()) std::this_thread::yield();
  }
}

}  // namespace
}  // namespace ucg::test
