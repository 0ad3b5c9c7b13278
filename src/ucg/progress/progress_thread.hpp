// The thread that takes a context over when the program leaves it alone with work unfinished.
//
// Waking it for each request would cost more than a short collective. So it looks now and then
// whether the program has called since its last look, and sleeps for good when nothing is left.
#pragma once

#include <sched.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "util/descriptor.hpp"

namespace ucg {

class Context;
class ContextLock;

// What can move without the program, from the least urgent.
enum class Work : std::uint8_t { none, polling, requests };

class ProgressThread {
 public:
  ProgressThread(Context& context, ContextLock& lock, bool is_allowed);
  ProgressThread(const ProgressThread&) = delete;
  ProgressThread& operator=(const ProgressThread&) = delete;
  ~ProgressThread() { stop(); }

  // These three are for the holder of the lock.
  bool is_allowed() const { return is_allowed_ && !stops_.load(std::memory_order_relaxed); }
  // Whether long requests have lately been left alone, so that it pays to wake at once for one.
  bool expects_overlap() const { return wakes_in_vain_.load(std::memory_order_relaxed) < 3; }
  // For a call that is about to return. It starts the thread, and wakes it at once for a request of
  // `urgent_bytes`, unless that is 0.
  void watch(Work work, std::size_t urgent_bytes) {
    if (urgent_bytes > 0 || work > watched_.load(std::memory_order_relaxed))
      wake_for(work, urgent_bytes);
  }

  // For good.
  void stop();

 private:
  using Time = std::chrono::nanoseconds;

  void wake_for(Work work, std::size_t urgent_bytes) noexcept;
  void start();
  void set_timer(Time delay) const;
  void run();
  Time look();
  Time take_over(std::uint32_t entries);

  Context& context_;
  ContextLock& lock_;
  bool is_allowed_;
  cpu_set_t binding_{};  // before a threading library narrows the caller's
  Descriptor timer_;
  std::thread thread_;

  std::atomic<bool> stops_ = false;
  // How soon it will look again. It becomes none only while the thread has the context.
  std::atomic<Work> watched_ = Work::none;
  std::atomic<std::uint32_t> entries_seen_ = 0;
  std::atomic<unsigned> wakes_in_vain_ = 0;  // in a row
  std::atomic<bool> is_woken_at_once_ = false;
  bool looks_twice_ = false;
  unsigned looks_at_one_call_ = 0;
};

}  // namespace ucg
