// Owns all of a process's groups and requests, and keeps them moving.
#pragma once

#include <ucg/ucg.h>

#include <atomic>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "builtin/module.hpp"
#include "ucg/config/settings.hpp"
#include "ucg/fault/failure_detector.hpp"
#include "ucg/group.hpp"
#include "ucg/progress/context_lock.hpp"
#include "ucg/progress/progress_thread.hpp"
#include "ucg/report/report.hpp"
#include "ucg/request.hpp"
#include "ucg/wireup/peer_table.hpp"

namespace ucg {

class Sleeper;

// Whoever calls a member holds the lock, or has borrowed it.
class Context {
 public:
  explicit Context(const ucg_context_params_t& params);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  // Waits for all that is unfinished, and writes the report.
  void close();

  void allow_threads() { lock_.allow_threads(); }
  bool has_threads() const { return lock_.has_threads(); }
  void lock() {
    if (lock_.lock()) [[unlikely]]
      take_back();
  }
  bool try_lock();
  void unlock() {
    if (leaves_work_) [[unlikely]]
      hand_over();
    lock_.unlock();
  }
  // For callbacks, which may call into the host MPI and from there back into UCG.
  template <typename Callback>
  auto unlocked(Callback callback) {
    const auto relock = [](ContextLock* lock) { lock->resume(); };
    lock_.suspend();
    const std::unique_ptr<ContextLock, decltype(relock)> until_return(&lock_);
    return callback();
  }

  // While one lasts, no request moves, whatever a callback asks for.
  class Standstill {
   public:
    explicit Standstill(Context& context)
        : context_(context), stood_still_(std::exchange(context.stands_still_, true)) {}
    Standstill(const Standstill&) = delete;
    Standstill& operator=(const Standstill&) = delete;
    ~Standstill() { context_.stands_still_ = stood_still_; }

   private:
    Context& context_;
    bool stood_still_;
  };

  Group& create_group(const ucg_group_params_t& params);
  void release(Group& group);
  // Of the processes that no group has, frees those that have left.
  void release_unused_peers();

  static ucs_status_t run(Group& group, const ucg_collective_params_t& params);
  ucs_status_t run_internal(Group& group, const Arguments& arguments);
  // An Allreduce of UCG's own, in place.
  ucs_status_t agree(Group& group, std::uint64_t* values, std::size_t count, ucg_op_t op);
  ucs_status_t run_on_device(Group& group, const ucg_collective_params_t& params);
  // As ucg_collective_start.
  static ucs_status_t start(Group& group, const ucg_collective_params_t& params,
                            ucg_request_h& handle);
  // Null if the call is for the host.
  Request* make_persistent(Group& group, const ucg_collective_params_t& params);
  Request& make_message(Group& group, const ucg_message_params_t& params, bool is_send);
  // As ucg_collective_skip.
  ucs_status_t skip(Group& group, ucg_form_t form, ucs_status_t reason) noexcept;
  // The result of the call that a member asks about, once this one takes no further part in it.
  std::optional<ucs_status_t> answer(const Notice& query);
  // For a request that has been posted.
  void start(Request& request);
  ucs_status_t wait(const Request& request);
  ucs_status_t wait_for(const Request& request, std::chrono::nanoseconds limit);
  void free(Request& request);
  void abort(Group& group);

  // Needs no lock.
  unsigned unfinished() const { return unfinished_.load(std::memory_order_relaxed); }
  void progress();
  // The thread may have something to do once the call has returned.
  void note_work_left() { leaves_work_ = true; }
  bool is_setting_up() const { return !setting_up_.empty(); }
  // Needs no lock. UCP may owe a peer an acknowledgement after our part has ended, so a context
  // with nothing unfinished still makes progress now and then.
  bool is_due_for_progress() {
    const unsigned polls = idle_polls_.load(std::memory_order_relaxed) + 1;
    idle_polls_.store(polls, std::memory_order_relaxed);
    return unfinished() > 0 || is_event_signalled() || polls % idle_polls_between_progress == 0;
  }

  // In progress/background.cpp. The first runs no callback.
  Work advance_on_thread() noexcept;
  bool may_sleep(Sleeper& sleeper, Work work) noexcept;
  std::size_t bytes_under_way() const;
  bool is_on_thread() const { return is_on_thread_; }
  bool owes_callbacks() const { return calls_back_on_thread_ && has_ended_requests_; }
  // Takes the lock, and completes the requests that have ended on the thread.
  void report_ended();
  // These two are as ucg_context_get_efd. The second needs no lock.
  int event_descriptor();
  bool is_event_signalled() const { return is_event_signalled_.load(std::memory_order_relaxed); }

  // In report/recording.cpp. The last two are as in the C API, and the last takes the lock itself.
  void count_host_call(const Report::Record& record);
  ucs_status_t summarize(Group& group);
  int time_host_call(int (*call)(void*), void* argument);

  // The call by which this process holds up another's: that very call, or else one that the program
  // waits for. Nothing unless that has waited for so long.
  std::optional<Watchdog::Wait> stalled_call(const CallId& call, std::chrono::nanoseconds least);
  const std::list<Group>& groups() const { return groups_; }
  Watchdog& watchdog() { return watchdog_; }

  const Settings& settings() const { return settings_; }
  PeerTable& peers() { return peers_; }
  MemberSetCache& member_sets() { return member_sets_; }
  Report* report() { return report_.get(); }
  FailureDetector& failure_detector() { return failure_detector_; }
  // Whether it must outlive its peers.
  bool detects_failures() const { return detects_failures_; }
  // Needs no lock.
  void let_caller_work() const {
    if (idle_ != nullptr) idle_(idle_arg_);
  }
  unsigned waiters = 0;  // threads

  // Whether this is the first time that the process meets this message.
  bool is_news(std::string_view message) { return said_.emplace(message).second; }
  // If another member is the speaker, the message counts as said.
  void say_once(std::string_view message, bool speaker = true);

  std::unique_ptr<Task> borrow_task() {
    if (idle_tasks_.empty()) return new_task();
    std::unique_ptr<Task> task = std::move(idle_tasks_.back());
    idle_tasks_.pop_back();
    return task;
  }
  void give_back(std::unique_ptr<Task> task) {
    idle_tasks_.push_back(std::move(task));
    if (++returns_ % returns_between_trims != 0) return;
    for (const std::unique_ptr<Task>& idle : idle_tasks_) idle->trim();
  }
  // For one that has broken off.
  void discard(std::unique_ptr<Task> task, Group& group) noexcept;

 private:
  static constexpr unsigned idle_polls_between_progress = 1024;
  // A rare large call must not keep its memory for good.
  static constexpr unsigned returns_between_trims = 1024;

  // For the report: the program is busy with its requests for as long as one lasts.
  class BusyTime {
   public:
    explicit BusyTime(Context& context);
    BusyTime(const BusyTime&) = delete;
    BusyTime& operator=(const BusyTime&) = delete;
    ~BusyTime();

   private:
    Report* report_;
    TimePoint began_;
  };

  // What the fast path has done of a call.
  struct FastPathState {
    std::optional<std::chrono::steady_clock::time_point> began;  // only for the report
    bool has_run = false;                                        // perhaps with no step done
    Checkpoint checkpoint;
  };

  std::unique_ptr<Task> new_task();
  template <Collective collective>
  static ucs_status_t run_as(Group& group, const ucg_collective_params_t& params);
  template <Collective collective>
  static ucs_status_t go_on_as(Group& group, const ucg_collective_params_t& params,
                               FastPathState& fast_path);
  template <Collective collective>
  static ucs_status_t start_as(Group& group, const ucg_collective_params_t& params,
                               ucg_request_h& handle);
  ucs_status_t start_request(Group& group, const ucg_collective_params_t& params,
                             ucg_request_h& handle, Checkpoint* checkpoint);
  void end_at_once(Group& group, const ucg_collective_params_t& params, ucg_request_h& handle);
  ucs_status_t send_while_peers_receive(Request& request);
  template <bool is_blocking>
  [[gnu::always_inline]] inline bool run_plain_call(Group& group, const Arguments& arguments,
                                                    FastPathState& fast_path);
  bool run_general_call(Group& group, const Arguments& arguments, FastPathState& fast_path);
  template <bool is_blocking, typename Decide, typename Run, typename Describe>
  [[gnu::always_inline]] inline bool run_fast_path(Group& group, const Arguments& arguments,
                                                   FastPathState& fast_path, Decide decide, Run run,
                                                   Describe describe);
  ucs_status_t run_request(Group& group, const Arguments& arguments, FastPathState& fast_path);
  ucs_status_t agree_on_sizes(Group& group, Arguments& arguments);
  ucs_status_t skip_blocking(Group& group, ucs_status_t reason);
  ucs_status_t run_to_end(Request& request);
  ucs_status_t run_to_end(Request& request, Group& group, const Arguments& arguments,
                          Request::Purpose purpose);
  bool run_in_component(Group& group, const Arguments& arguments, const Decision& decision);
  Request& take_request(Group& group);
  Request& make_request(Group& group, const ucg_collective_params_t& params, ucg_form_t form);
  void leave_to_host(Request& request);
  void disconnect();
  const Stream* stream_of(const Group& group, std::uint32_t number) const;
  void complete(Request& request, ucs_status_t status);
  void recycle(Request& request);
  void progress_peers() noexcept;
  void count_unfinished();
  template <typename Advance>
  void advance_requests(Advance advance);
  // A transport may keep the tail of a send that it calls complete, and does not tell for how long.
  // A rank that is stuck outside UCG must still answer the watchdog.
  Work work_without_requests() const {
    const Network* network = peers_.network();
    return network != nullptr && (network->transport_carries_data || answers_watchdog_)
               ? Work::polling
               : Work::none;
  }
  void hand_over();
  void take_back();
  void signal_event();
  template <typename Done>
  void wait_until(Done done);

  ContextLock lock_;
  bool leaves_work_ = false;      // perhaps, when the present call returns
  std::size_t urgent_bytes_ = 0;  // as ProgressThread::watch takes them
  bool has_ended_requests_ = false, is_on_thread_ = false;
  bool progressing_ = false, stands_still_ = false;
  std::atomic<unsigned> unfinished_{0}, idle_polls_{0};
  std::atomic<bool> is_event_signalled_ = false;
  Descriptor event_;
  void (*idle_)(void*) = nullptr;
  void* idle_arg_ = nullptr;

  const Settings settings_;
  const bool detects_failures_, calls_back_on_thread_, answers_watchdog_;
  std::set<std::string, std::less<>> said_;
  // Each of these may refer to those above it.
  PeerTable peers_;
  std::unique_ptr<Report> report_;
  FailureDetector failure_detector_{*this};
  Watchdog watchdog_{*this};
  MemberSetCache member_sets_;
  std::list<Group> groups_;
  std::vector<std::unique_ptr<Task>> idle_tasks_, broken_tasks_;
  std::size_t tasks_made_ = 0;
  unsigned returns_ = 0;
  std::deque<Request> requests_;
  std::vector<Request*> spare_requests_;
  std::vector<Group*> setting_up_, with_components_;
  std::vector<Request*> running_;  // oldest first
  ProgressThread thread_;
};

// Completes each request for which `advance` gives a result. Meanwhile callbacks and other threads
// may add more.
template <typename Advance>
void Context::advance_requests(Advance advance) {
  if (stands_still_ || std::exchange(progressing_, true)) return;
  has_ended_requests_ = false;
  // NOLINTNEXTLINE(modernize-loop-convert): the vector may grow
  for (std::size_t i = 0, known = running_.size(); i < known; ++i) {
    Request& request = *running_[i];
    const ucs_status_t status = advance(request);
    if (status == UCS_INPROGRESS) continue;
    running_[i] = nullptr;
    complete(request, status);
  }
  std::erase(running_, nullptr);
  progressing_ = false;
  count_unfinished();
}

}  // namespace ucg
