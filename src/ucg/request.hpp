// One collective call on its way, in any of the three forms.
#pragma once

#include <ucg/ucg.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "builtin/component.hpp"
#include "ucg/arguments.hpp"
#include "ucg/decisions.hpp"
#include "ucg/fingerprint.hpp"
#include "ucg/group.hpp"
#include "ucg/sentry.hpp"

namespace ucg {

class Request {
 public:
  Request() = default;
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  enum class Purpose : std::uint8_t {
    in_background,  // non-blocking or persistent
    blocking,
    declined,  // blocking, and its delegate does not serve it
    internal,  // UCG's own: whatever the settings say, and not for the report
  };

  void prepare(Group& group, const Arguments& arguments, Purpose purpose);
  // Queues the request on a lane, or on the one that make_persistent gave it.
  void post(Lane& lane);
  void post() { post(own_lane_); }
  void make_persistent(const Lane& lane) { own_lane_ = lane; }

  // Never waits, and reports its own failures. Returns UCS_INPROGRESS or the result.
  ucs_status_t advance();

  Group& group() const { return *group_; }
  const Call& call() const { return arguments_.call; }
  bool persistent() const { return own_lane_.number != 0; }
  // A request for the host only waits for set-up, and compares hints if they have changed.
  bool for_host() const { return for_host_; }
  const Rule* host_rule() const { return host_rule_; }
  bool compares() const { return compares_; }
  // A blocking request leaves the call to its caller if this names a delegate.
  const Decision& decision() const { return decision_; }

  // For the context, which keeps the requests that are not blocking.
  ucs_status_t status = UCS_OK;
  bool freed = false;
  void (*done)(ucs_status_t, void*) = nullptr;
  void* done_arg = nullptr;

 private:
  // In order. A request skips those that it does not need.
  enum class Phase : std::uint8_t {
    queued,     // for set-up, and for its turn on the lane
    comparing,  // fingerprints
    pacing,     // a barrier, so that early messages cannot pile up without bound
    running,
    refusing,  // a barrier, so that rank 0 has said why before another can end the job
  };

  bool step();
  bool begin_comparing();
  bool end_comparing();
  bool decide();
  bool begin_pacing();
  bool begin_running();
  bool begin_refusing(ucs_status_t reason);
  bool start(Phase phase, Routine& routine, const Operands& operands, std::uint64_t segment = 0);
  bool start_barrier(Phase phase);
  ucs_status_t finish();
  ucs_status_t abandon() noexcept;
  bool watch();
  bool patrol(Sentry& sentry);
  std::string describe_wait() const;
  std::string subject() const { return group_->describe(call().collective); }
  static void combine_unlocked(const void* left, void* right, std::size_t count, void* request);

  Group* group_ = nullptr;
  Arguments arguments_;
  ucg_user_op_t user_op_{};
  Hints hints_;  // as they were at the call
  const Rule* host_rule_ = nullptr;
  Purpose purpose_ = Purpose::blocking;
  bool for_host_ = false;
  bool compares_ = false;

  Lane own_lane_;
  Lane* lane_ = nullptr;
  std::uint64_t turn_ = 0;
  Phase phase_ = Phase::queued;
  ucs_status_t result_ = UCS_OK;
  Decision decision_;
  std::unique_ptr<Execution> execution_;  // borrowed from the context
  std::chrono::steady_clock::time_point posted_, patrolled_;
  Stall stall_;
  Rank suspect_ = Failure::nobody;  // lost at the latest patrol

  struct Comparison {
    Fingerprint fingerprint;
    Operands operands;
  };
  std::optional<Comparison> comparison_;
};

}  // namespace ucg
