#include "callback_threads.hpp"

#include <pthread.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace ucg_torch {
namespace {

struct Pool {
  std::mutex mutex;
  std::condition_variable has_job, is_done;
  std::deque<std::function<void()>> jobs;
  std::size_t threads = 0, unfinished = 0;
};

// Its threads keep it until the process ends.
const std::shared_ptr<Pool>& the_pool() {
  static const auto pool = std::make_shared<Pool>();
  return pool;
}

[[noreturn]] void serve(const std::shared_ptr<Pool>& pool) {
  pthread_setname_np(pthread_self(), "ucg_callbacks");
  std::unique_lock lock(pool->mutex);
  while (true) {
    pool->has_job.wait(lock, [&] { return !pool->jobs.empty(); });
    std::function<void()> job = std::move(pool->jobs.front());
    pool->jobs.pop_front();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    if (--pool->unfinished == 0) pool->is_done.notify_all();
  }
}

}  // namespace

void run_on_callback_thread(std::function<void()> job) {
  Pool& pool = *the_pool();
  const std::lock_guard lock(pool.mutex);
  pool.jobs.push_back(std::move(job));
  if (++pool.unfinished > pool.threads) {
    std::thread(serve, the_pool()).detach();
    ++pool.threads;
  }
  pool.has_job.notify_one();
}

void wait_for_callback_threads() {
  Pool& pool = *the_pool();
  std::unique_lock lock(pool.mutex);
  pool.is_done.wait(lock, [&] { return pool.unfinished == 0; });
}

}  // namespace ucg_torch
