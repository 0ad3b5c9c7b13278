#include "ucg/request.hpp"

#include <fmt/format.h>

#include "transport/error.hpp"
#include "ucg/context.hpp"
#include "ucg/log.hpp"

namespace ucg {
namespace {

constexpr Operands barrier_operands{};

}  // namespace

void Request::prepare(Group& group, const Arguments& arguments, bool blocking) {
  arguments_ = arguments;
  group_ = &group;
  hints_ = group.hints();
  blocking_ = blocking;
  host_rule_ = blocking ? nullptr : group.host_rule(call());
  for_host_ = group.goes_to_host(call().collective) || host_rule_ != nullptr;
  compares_ = group.hints_need_comparing() || group.context().settings().check;
  own_lane_.number = 0;

  ucg_user_op_t& op = arguments_.operands.user_op;
  if (op.combine != nullptr) user_op_ = std::exchange(op, {combine_unlocked, this, op.commutative});
}

void Request::post(Lane& lane) {
  lane_ = &lane;
  turn_ = lane.posted++;
  phase_ = Phase::queued;
  result_ = UCS_OK;
  decision_ = {};
  if (!persistent()) group_->hints_compared();
  if (group_->context().keeps_time()) posted_ = std::chrono::steady_clock::now();
}

ucs_status_t Request::advance() {
  try {
    const ucs_status_t group_status = group_->status();
    if (group_status == UCS_OK) [[likely]] {
      if (step()) return finish();
    } else if (group_status != UCS_INPROGRESS) {
      execution_.reset();
      return group_status;
    }
    if (group_->context().keeps_time()) check_timeout();
    return UCS_INPROGRESS;
  } catch (...) {
    return abandon();
  }
}

// This and each begin_ function return true if the request has ended.
bool Request::step() {
  if (phase_ == Phase::queued)
    return lane_->ended == turn_ && (compares_ ? begin_comparing() : begin_pacing());
  if (!execution_->advance()) return false;
  if (phase_ == Phase::comparing) return end_comparing();
  return phase_ != Phase::pacing || begin_running();
}

bool Request::begin_comparing() {
  auto& [fingerprint, operands] =
      comparison_.emplace(Comparison{Fingerprint(hints_, group_->rank()), {}});
  if (group_->context().settings().check) fingerprint.add(arguments_, group_->size());
  operands = {.collective = Collective::allreduce,
              .in_place = true,
              .output = reinterpret_cast<std::byte*>(&fingerprint),
              .count = 1,
              .element_size = sizeof fingerprint,
              .user_op = {.combine = Fingerprint::combine}};
  const Call reduction{Collective::allreduce, sizeof fingerprint, sizeof fingerprint, false};
  return start(Phase::comparing, group_->decisions().internal(reduction), operands) &&
         end_comparing();
}

bool Request::end_comparing() {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): begin_comparing has set it
  const std::string difference = comparison_->fingerprint.describe_difference();
  lane_->lead = 0;
  if (difference.empty()) {
    compares_ = group_->context().settings().check;
    return begin_pacing();
  }
  if (group_->rank() == 0) say(subject() + ": " + difference);
  return begin_refusing(UCS_ERR_INVALID_PARAM);
}

bool Request::begin_pacing() {
  if (for_host_) return true;
  decision_ = group_->decisions().decide(call(), hints_.code(call().collective));
  if (decision_.host_rule != nullptr) [[unlikely]] {
    if (blocking_) {
      host_rule_ = decision_.host_rule;
      return for_host_ = true;
    }
    // The rule needed the layout, and the user's call may have returned by now.
    decision_ = group_->decisions().decide(call(), Hints::automatic);
  }
  if (decision_.routine == nullptr) [[unlikely]]
    return begin_refusing(UCS_ERR_REJECTED);
  if (arguments_.empty) return true;

  lane_->lead = lane_->lead_after(call());
  if (lane_->lead > Lane::most_lead) [[unlikely]] {
    lane_->lead = 0;
    if (!start_barrier(Phase::pacing)) return false;
  }
  return begin_running();
}

bool Request::begin_running() {
  return start(Phase::running, *decision_.routine, arguments_.operands, decision_.segment);
}

bool Request::begin_refusing(ucs_status_t reason) {
  result_ = reason;
  return start_barrier(Phase::refusing);
}

bool Request::start(Phase phase, Routine& routine, const Operands& operands,
                    std::uint64_t segment) {
  phase_ = phase;
  if (!execution_) execution_ = group_->context().borrow_execution();
  return execution_->start(routine, operands, segment, group_->tags_of(*lane_));
}

bool Request::start_barrier(Phase phase) {
  return start(phase, group_->decisions().barrier(), barrier_operands);
}

ucs_status_t Request::finish() {
  ++lane_->ended;
  if (execution_) group_->context().give_back(std::move(execution_));
  if (decision_.tally != nullptr)
    decision_.tally->add(call().bytes, std::chrono::steady_clock::now() - posted_);
  return result_;
}

// Messages of this call may be left over, so the group cannot be trusted again.
ucs_status_t Request::abandon() {
  const ucs_status_t failure = explain_current_exception(subject());
  execution_.reset();
  group_->fail(failure);
  return failure;
}

void Request::check_timeout() const {
  const std::chrono::duration<double> limit = group_->context().settings().timeout;
  if (limit.count() == 0 || std::chrono::steady_clock::now() - posted_ < limit) return;
  std::string awaited = "an earlier collective";
  if (group_->status() == UCS_INPROGRESS)
    awaited = "all ranks to make their first call";
  else if (phase_ != Phase::queued)
    awaited = fmt::format("rank {}", fmt::join(execution_->awaited(), ", rank "));
  throw Error(UCS_ERR_TIMED_OUT,
              fmt::format("after UCX_BUILTIN_TIMEOUT={}s, rank {} still waits for {}",
                          limit.count(), group_->rank(), awaited));
}

void Request::combine_unlocked(const void* left, void* right, std::size_t count, void* request) {
  const Request& self = *static_cast<const Request*>(request);
  self.group_->context().unlocked(
      [&] { self.user_op_.combine(left, right, count, self.user_op_.arg); });
}

}  // namespace ucg
