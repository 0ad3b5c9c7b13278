#include "callback_threads.hpp"

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace ucg_torch {
namespace {

using Clock = std::chrono::steady_clock;

// The first is longer than Python lets a thread wait for the GIL.
constexpr std::chrono::milliseconds stalled_after{10}, idle_after{1000};

struct Pool {
  std::mutex mutex;
  std::condition_variable has_job, is_done;
  std::deque<std::function<void()>> jobs;
  std::size_t threads = 0, running = 0;
  Clock::time_point latest_start;
};

// Its threads keep it, even while the process ends.
const std::shared_ptr<Pool>& the_pool() {
  static const auto pool = std::make_shared<Pool>();
  return pool;
}

void serve(const std::shared_ptr<Pool>& pool);

void keep_a_thread_free(const std::shared_ptr<Pool>& pool) {
  if (pool->jobs.empty() || pool->threads > pool->running) return;
  std::thread(serve, pool).detach();
  ++pool->threads;
}

void serve(const std::shared_ptr<Pool>& pool) {
  pthread_setname_np(pthread_self(), "ucg_callbacks");
  std::unique_lock lock(pool->mutex);
  bool has_just_run = false;
  while (pool->has_job.wait_for(lock, idle_after, [&] { return !pool->jobs.empty(); })) {
    const Clock::time_point stall = pool->latest_start + stalled_after;
    if (!std::exchange(has_just_run, false) && pool->running > 0 && Clock::now() < stall) {
      pool->has_job.wait_until(lock, stall);
      continue;
    }
    std::function<void()> job = std::move(pool->jobs.front());
    pool->jobs.pop_front();
    pool->latest_start = Clock::now();
    ++pool->running;
    keep_a_thread_free(pool);
    if (!pool->jobs.empty()) pool->has_job.notify_one();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --pool->running;
    has_just_run = !pool->jobs.empty();
    pool->is_done.notify_all();
  }
  --pool->threads;
}

}  // namespace

void run_on_callback_thread(std::function<void()> job) {
  const std::shared_ptr<Pool>& pool = the_pool();
  const std::lock_guard lock(pool->mutex);
  pool->jobs.push_back(std::move(job));
  keep_a_thread_free(pool);
  pool->has_job.notify_one();
}

void wait_for_callback_threads() {
  Pool& pool = *the_pool();
  std::unique_lock lock(pool.mutex);
  pool.is_done.wait(lock, [&] { return pool.running == 0 && pool.jobs.empty(); });
}

}  // namespace ucg_torch
