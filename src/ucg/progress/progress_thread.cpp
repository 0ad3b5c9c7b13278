#include "ucg/progress/progress_thread.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cfenv>
#include <csignal>
#include <mutex>
#include <set>
#include <system_error>

#include "ucg/context.hpp"
#include "ucg/progress/sleeper.hpp"
#include "util/log.hpp"

namespace ucg {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A program that waits for a request calls far more often than this.
constexpr auto absence = 20us;
// About what it costs to sleep and wake.
constexpr auto spin = 20us;
constexpr std::chrono::nanoseconds forever = -1ns;

// A thread that a neighbour wakes often gets that neighbour's CPU, and then the two take turns
// while another CPU is idle. So amid a long request, it stays ready to run until the kernel has had
// time to move it.
constexpr std::chrono::nanoseconds time_to_yield(std::size_t bytes) {
  return 1us * std::min<std::size_t>(bytes >> 11U, 2000);
}

// For the program to begin its wait, or to set off its other work before the thread may take its
// CPU. It grows to a few percent of the time that the request needs.
constexpr std::chrono::nanoseconds head_start(std::size_t bytes) {
  return 6us + 1us * std::min<std::size_t>(bytes >> 18U, 200);
}

// A look takes some 10 us from a rank that has no CPU to spare.
constexpr std::chrono::nanoseconds time_between_looks(Work work) {
  return work == Work::requests ? 2ms : 50ms;
}

// A request that waits must ask after its peers now and then.
constexpr std::chrono::nanoseconds longest_sleep(Work work) {
  return work == Work::requests ? 50ms : 1s;
}

// A program that exits with a context open must not have a thread inside UCX as that shuts down.
class RunningThreads {
 public:
  static RunningThreads& instance() {
    static union Kept {
      Kept() : threads() {}
      Kept(const Kept&) = delete;
      Kept& operator=(const Kept&) = delete;
      ~Kept() {}  // NOLINT(modernize-use-equals-default): contexts may outlive static objects
      RunningThreads threads;
    } kept;
    return kept.threads;
  }

  // Returns false once the process is exiting.
  bool add(ProgressThread& thread) {
    const std::lock_guard lock(mutex_);
    if (process_.exchange(getpid()) != getpid()) threads_.clear();  // they were its parent's
    return !exits_ && threads_.insert(&thread).second;
  }
  // Returns whether it runs in this process, which a forked child's copy does not.
  bool remove(ProgressThread& thread) {
    if (process_ != getpid()) return false;
    const std::lock_guard lock(mutex_);
    return threads_.erase(&thread) > 0;
  }
  void stop_all() {
    if (process_ != getpid()) return;
    const std::lock_guard lock(mutex_);
    exits_ = true;
    while (!threads_.empty()) (*threads_.begin())->stop();
  }

 private:
  std::recursive_mutex mutex_;
  std::set<ProgressThread*> threads_;
  std::atomic<pid_t> process_ = 0;
  bool exits_ = false;
};

[[gnu::destructor]] void stop_before_ucx() { RunningThreads::instance().stop_all(); }

// A new thread inherits the mask, so no signal can reach it at any time.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

ProgressThread::ProgressThread(Context& context, ContextLock& lock, bool is_allowed)
    : context_(context), lock_(lock), is_allowed_(is_allowed) {
  sched_getaffinity(0, sizeof binding_, &binding_);
}

void ProgressThread::wake_for(Work work, std::size_t urgent_bytes) noexcept {
  if (!is_allowed()) return;
  try {
    if (!timer_) start();
  } catch (...) {
    is_allowed_ = false;
    explain_current_exception("cannot start the progress thread, so only the program moves calls");
    return;
  }
  entries_seen_ = lock_.entries();
  if (urgent_bytes > 0) is_woken_at_once_ = true;
  watched_ = work;
  set_timer(urgent_bytes > 0 ? head_start(urgent_bytes) : time_between_looks(work));
}

void ProgressThread::start() {
  timer_ = Descriptor(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
  if (!timer_) throw std::system_error(errno, std::generic_category());
  if (!RunningThreads::instance().add(*this)) return;
  lock_.allow_progress_thread();
  const BlockedSignals blocked;
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), "ucg_progress");
}

void ProgressThread::stop() {
  stops_ = true;
  const bool runs_here = RunningThreads::instance().remove(*this);
  if (!thread_.joinable()) return;
  if (runs_here && thread_.get_id() != std::this_thread::get_id()) {
    set_timer(1ns);
    thread_.join();
  } else {
    thread_.detach();
  }
}

void ProgressThread::set_timer(Time delay) const {
  const itimerspec once{.it_value = {.tv_nsec = delay.count()}};
  timerfd_settime(timer_.get(), 0, &once, nullptr);
}

void ProgressThread::run() {
  sched_setaffinity(0, sizeof binding_, &binding_);
  prctl(PR_SET_TIMERSLACK, 1000UL);
  fedisableexcept(FE_ALL_EXCEPT);  // with signals blocked, a trap would end the process
  for (Time time = forever; !stops_; time = look()) {
    await_readable({timer_.get(), -1, -1, -1}, time);
    timer_.consume();
  }
}

// Returns the time until the next look.
ProgressThread::Time ProgressThread::look() {
  const std::uint32_t entries = lock_.entries();
  const bool is_first_look = !std::exchange(looks_twice_, false);
  const bool has_called = entries_seen_.exchange(entries) != entries;
  if (!has_called && !stops_ && lock_.borrow()) return take_over(entries);
  const bool has_requests = context_.unfinished() > 0;
  // The program has called since the last look, but it may have left since.
  if (has_requests && is_first_look && (is_woken_at_once_ || !lock_.is_in_use())) {
    looks_twice_ = true;
    return absence;
  }
  if (is_woken_at_once_.exchange(false)) ++wakes_in_vain_;
  // A call that lasts will set the timer when it returns.
  constexpr unsigned looks_at_a_lasting_call = 4;
  looks_at_one_call_ = has_called || !is_first_look ? 0 : looks_at_one_call_ + 1;
  const Work work =
      has_requests && looks_at_one_call_ < looks_at_a_lasting_call ? Work::requests : Work::polling;
  watched_ = work;
  return time_between_looks(work);
}

// Ends the loan, and returns as `look` does.
ProgressThread::Time ProgressThread::take_over(std::uint32_t entries) {
  Network* network = context_.peers().network();
  // On a transport, data keeps moving while the thread sleeps.
  const bool spins =
      network != nullptr && !network->transport_carries_data && !context_.peers().oversubscribed();
  watched_ = Work::none;
  looks_at_one_call_ = 0;
  is_woken_at_once_ = false;
  if (context_.unfinished() > 0) wakes_in_vain_ = 0;

  const Time yielding = time_to_yield(context_.bytes_under_way());
  Sleeper sleeper;
  std::uint64_t activity = 0;
  Clock::time_point moved;
  Work work = Work::none;
  while ((work = context_.advance_on_thread()) != Work::none && lock_.entries() == entries &&
         !stops_ && !context_.owes_callbacks()) {
    if (network != nullptr && std::exchange(activity, network->activity()) != network->activity()) {
      network->stop_listening();
      sleeper.start_again();
      moved = Clock::now();
    } else if (const Time idle = Clock::now() - moved; spins && idle < spin + yielding) {
      if (idle > spin) sched_yield();
    } else if (context_.may_sleep(sleeper, work)) {
      lock_.suspend_loan();
      sleeper.sleep(longest_sleep(work), timer_.get());
      timer_.consume();
      if (!lock_.resume_loan()) return 0ns;
    }
  }
  if (network != nullptr) network->stop_listening();
  const bool calls_back = context_.owes_callbacks();
  lock_.give_back();
  if (calls_back) context_.report_ended();
  return work == Work::none || calls_back ? forever : 0ns;
}

}  // namespace ucg
