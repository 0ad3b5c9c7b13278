// One collective call on its way, in any of the three forms, or one message.
#pragma once

#include <ucg/ucg.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "builtin/module.hpp"
#include "transport/shm/channel.hpp"
#include "ucg/arguments.hpp"
#include "ucg/decisions.hpp"
#include "ucg/fault/argument_check.hpp"
#include "ucg/fault/notice.hpp"
#include "ucg/fault/watchdog.hpp"
#include "ucg/group.hpp"
#include "util/error.hpp"

namespace ucg {

struct Mismatch;

// Whether a call is short, and runs uncut on one of UCG's own plans.
[[gnu::always_inline]] inline bool fits_fast_path(const Arguments& arguments,
                                                  const Decision& decision) {
  const Call& call = arguments.call;
  const std::uint64_t segment = decision.segmenting.bytes;
  return call.bytes <= Channel::most_at_once && decision.plans != nullptr &&
         (segment == 0 || segment >= std::max(call.bytes, call.largest));
}

class Request {
 public:
  Request() = default;
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  enum class Purpose : std::uint8_t {
    in_background,  // non-blocking or persistent
    blocking,
    declined,  // blocking, and its component does not serve it
    internal,  // UCG's own: whatever the settings say, and not for the report
    message,   // in the background, and otherwise like an internal one
  };

  void prepare(Group& group, const Arguments& arguments, Purpose purpose);
  // The request only takes a turn. With a reason other than UCS_OK, the other members are told.
  void prepare_to_skip(Group& group, ucs_status_t reason);
  // It is only a handle, for a call that has needed no request.
  void prepare_as_ended(Group& group) { group_ = &group; }
  void prepare_message(Group& group, const Arguments& arguments, const Envelope& envelope,
                       ucg_message_info_t* info);
  // Queues the request on a stream, or on the one that make_persistent gave it.
  void post(Stream& stream);
  void post() { post(own_stream_); }
  void make_persistent(const Stream& stream) { own_stream_ = stream; }
  // After `post`, for a call that may have begun on the fast path. The checkpoint must last.
  void resume(Checkpoint& checkpoint, std::optional<std::chrono::steady_clock::time_point> began);

  // Never waits, and reports its own failures. Returns UCS_INPROGRESS or the result.
  ucs_status_t advance();
  // Once the call that has started it is to return. From then on, any thread advances it alike.
  void go_to_background();
  ucs_status_t advance_in_background();
  ucs_status_t outcome() const { return outcome_; }
  bool needs_caller() const {
    return arguments_.op == UCG_OP_USER || group_->status() == UCS_INPROGRESS;
  }
  bool can_run_on_thread() const { return outcome_ == UCS_INPROGRESS && !needs_caller(); }
  bool has_checkpoint() const { return checkpoint_ != nullptr; }
  bool only_sends() const {
    const CollectiveTraits& traits = traits_of(call().collective);
    return traits.rooted && !traits.reduces && !traits.output_per_rank &&
           arguments_.operands.root == group_->rank();
  }
  std::size_t own_bytes() const { return own_bytes_; }
  // For a query about this call. Returns its result if the member will take no further part.
  std::optional<ucs_status_t> answer(const Notice& query);

  // For the watchdog. Nothing unless it has just been seen waiting, and has done so for that long.
  std::optional<Watchdog::Wait> stalled_for(std::chrono::nanoseconds least,
                                            bool holds_program_up) const;

  Group& group() const { return *group_; }
  const Arguments& arguments() const { return arguments_; }
  const Call& call() const { return arguments_.call; }
  bool persistent() const { return own_stream_.number != 0; }
  const Stream& own_stream() const { return own_stream_; }
  // A request for the host only waits for set-up, and compares hints if they have changed.
  bool for_host() const { return for_host_; }
  const Rule* host_rule() const { return host_rule_; }
  // A blocking request leaves the call to its caller if this names a component.
  const Decision& decision() const { return decision_; }

  // For the context, which keeps the requests that are not blocking.
  ucs_status_t status = UCS_OK;
  bool freed = false;
  void (*done)(ucs_status_t, void*) = nullptr;
  void* done_arg = nullptr;

 private:
  using Time = std::chrono::nanoseconds;  // from coarse_now

  enum class State : std::uint8_t {
    queued,    // for set-up, and for its turn on the stream
    active,    // in a phase
    stopping,  // it has failed, and waits for what the transport is writing to its buffers
    leaving,   // it has told the others, and waits for what they are reading
  };

  // How long the request has waited in vain.
  struct Watch {
    Time tick{0}, waited{0}, next_query{0};
    Time held_up{0};  // the part for which the program has waited too
    std::uint64_t progress = 0;
    Rank suspect = Notice::nobody;  // lost at the latest query
  };

  // In request.cpp: the way of a call that goes well.
  bool step();
  bool begin();
  bool begin_comparing();
  bool end_comparing();
  bool decide();
  bool begin_running();
  bool begin_refusing(ucs_status_t reason);
  bool start(Phase phase, PlanCache& plans, const Operands& operands, Segmenting segmenting = {},
             Checkpoint* checkpoint = nullptr);
  bool start_on_fast_path();
  Header header() const;
  ucs_status_t finish();
  static void combine(const void* left, void* right, std::size_t count, void* request);

  // In request_failure.cpp: long waits, and failures.
  bool watch();
  void check_deadline(Time now);
  void check_limits(Time now);
  void go_on_without_ended();
  bool query();
  bool give_last_chance(Rank lost);
  CallSummary summary_for(Rank peer) const;
  CallError explain(const Mismatch& mismatch);
  void stop(ucs_status_t reason);
  bool leave();
  bool checkpoint_is_quiet();
  ucs_status_t break_off() noexcept;
  ucs_status_t abandon() noexcept;
  std::string describe_wait();

  // In request_message.cpp.
  bool match();
  void watch_senders(Time now);

  // In report/recording.cpp.
  void observe_stall(bool has_ended);

  Sample sample() const {
    return arguments_.sample(group_->rank(), group_->size(), purpose_ == Purpose::in_background);
  }
  bool is_message() const { return purpose_ == Purpose::message; }
  CallId id() const {
    return {group_->id(), is_message() ? envelope_.tag : turn_, stream_->number};
  }
  // For messages to the user.
  std::string_view name() const {
    if (is_message()) return envelope_.is_send ? "send" : "recv";
    return traits_of(call().collective).name;
  }
  bool has_private_counts() const {
    return traits_of(arguments_.operands.collective).geometry == Geometry::private_counts;
  }

  Group* group_ = nullptr;
  Arguments arguments_;
  ucg_user_op_t user_op_{};
  Hints hints_;  // as they were at the call
  const Rule* host_rule_ = nullptr;
  Purpose purpose_ = Purpose::blocking;
  bool for_host_ = false;
  bool must_compare_ = false;  // at its next run
  std::size_t own_bytes_ = 0;  // only in the background
  std::optional<ucs_status_t> skip_reason_;
  Envelope envelope_;  // these two only of a message
  ucg_message_info_t* info_ = nullptr;

  Stream own_stream_;
  Stream* stream_ = nullptr;
  std::uint64_t turn_ = 0;
  std::uint64_t number_ = 0;  // among the group's calls
  State state_ = State::queued;
  Phase phase_ = Phase::running;
  bool compares_ = false;  // in this run
  ucs_status_t result_ = UCS_OK;
  Decision decision_;
  Checkpoint* checkpoint_ = nullptr;
  std::unique_ptr<Task> task_;  // borrowed from the context
  std::chrono::steady_clock::time_point posted_;
  Stall stall_;

  ucs_status_t outcome_ = UCS_OK;   // in the background
  femode_t floating_point_mode_{};  // of the call that has started it

  Watch watch_;
  Time deadline_{0};                    // set at its first wait
  std::vector<Notice> ended_;           // by other members
  std::optional<CallError> objection_;  // to another member's call, from its query

  struct Comparison {
    ArgumentCheck summary;
    Operands operands;
  };
  std::optional<Comparison> comparison_;
};

}  // namespace ucg
