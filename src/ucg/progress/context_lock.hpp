// Who may touch a context: the program's threads, or the progress thread while none of them does.
//
// A single-threaded program only counts itself in and out, with an atomic addition once there is a
// progress thread. It meets the mutex only when it takes the context back from that thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace ucg {

class ContextLock {
 public:
  // ---- For the program's threads. Those that lock return whether the context was lent. ----

  void allow_threads() { has_threads_ = is_shared_ = true; }
  void allow_progress_thread() { is_shared_ = true; }
  bool has_threads() const { return has_threads_; }

  bool lock() {
    if (!is_shared_) [[likely]] {
      state_.store(state_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
      return false;
    }
    state_ += one_entry + 1;
    if (has_threads_) {
      mutex_.lock();
      return end_loan();
    }
    if (!is_lent_) return false;
    const std::lock_guard until_its_step_ends(mutex_);
    return end_loan();
  }
  // Only with threads.
  bool try_lock(bool& was_lent) {
    state_ += one_entry + 1;
    const bool is_locked = mutex_.try_lock();
    if (!is_locked) --state_;
    was_lent = is_locked && end_loan();
    return is_locked;
  }
  void unlock() {
    if (has_threads_) [[unlikely]] {
      mutex_.unlock();
      --state_;
    } else {
      state_.store(state_.load(std::memory_order_relaxed) - 1, std::memory_order_release);
    }
  }
  // These let in the program's other threads, but not the progress thread.
  void suspend() {
    if (has_threads_) mutex_.unlock();
  }
  void resume() {
    if (has_threads_) mutex_.lock();
  }

  // ---- For the progress thread, which never waits for the context ----

  std::uint32_t entries() const { return state_.load(std::memory_order_relaxed) / one_entry; }
  bool is_in_use() const { return state_ % one_entry != 0; }

  // Each side announces itself and then looks for the other, so at least one of them sees it.
  bool borrow() {
    if (!mutex_.try_lock()) return false;
    is_lent_ = true;
    if (!is_in_use()) return true;
    give_back();
    return false;
  }
  void give_back() {
    is_lent_ = false;
    mutex_.unlock();
  }
  // Around a sleep, during which the program may take the context back.
  void suspend_loan() { mutex_.unlock(); }
  bool resume_loan() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    return lock && is_lent_ && lock.release() != nullptr;
  }

 private:
  static constexpr std::uint64_t one_entry = std::uint64_t{1} << 32U;

  bool end_loan() { return is_lent_.load(std::memory_order_relaxed) && is_lent_.exchange(false); }

  bool has_threads_ = false, is_shared_ = false;
  std::atomic<bool> is_lent_ = false;
  // The calls that have ever entered, and below them those that are still inside.
  std::atomic<std::uint64_t> state_ = 0;
  std::mutex mutex_;
};

}  // namespace ucg
