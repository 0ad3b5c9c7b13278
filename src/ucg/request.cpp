#include "ucg/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "transport/error.hpp"
#include "ucg/context.hpp"
#include "ucg/log.hpp"

namespace ucg {
namespace {

constexpr Operands barrier_operands{};

}  // namespace

void Request::prepare(Group& group, const Arguments& arguments, Purpose purpose) {
  arguments_ = arguments;
  group_ = &group;
  hints_ = group.hints();
  purpose_ = purpose;
  const bool is_new = purpose == Purpose::in_background || purpose == Purpose::blocking;
  host_rule_ = purpose == Purpose::in_background ? group.host_rule(call()) : nullptr;
  for_host_ = is_new && (group.goes_to_host(call().collective) || host_rule_ != nullptr);
  compares_ = is_new && (group.hints_need_comparing() || group.context().settings().check);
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
  suspect_ = Failure::nobody;
  if (!persistent()) group_->hints_compared();
  if (!group_->context().keeps_time()) return;
  patrolled_ = posted_ = std::chrono::steady_clock::now();
  stall_ = {};
}

ucs_status_t Request::advance() {
  try {
    const ucs_status_t group_status = group_->status();
    if (group_status == UCS_OK) [[likely]] {
      if (step()) return finish();
    } else if (group_status != UCS_INPROGRESS) {
      return abandon();
    }
    return group_->context().keeps_time() && watch() ? finish() : UCS_INPROGRESS;
  } catch (...) {
    group_->break_off(call().collective);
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

// Returns false if the call is for the host or a delegate.
bool Request::decide() {
  Decisions& decisions = group_->decisions();
  if (purpose_ == Purpose::internal) [[unlikely]] {
    decision_.routine = &decisions.internal(call());
    return true;
  }
  const bool is_blocking = purpose_ == Purpose::blocking;
  decision_ = decisions.decide(call(), hints_.code(call().collective), is_blocking);
  if (decision_.routine != nullptr) [[likely]]
    return true;

  if (decision_.host_rule != nullptr && is_blocking) {
    host_rule_ = decision_.host_rule;
    for_host_ = true;
    return false;
  }
  if (decision_.delegate != Delegate::none && !arguments_.empty) return false;
  // A host rule here has needed the layout, and the user's call may have returned by now.
  if (decision_.host_rule != nullptr || decision_.delegate != Delegate::none)
    decision_ = decisions.decide(call(), Hints::automatic);
  return true;
}

bool Request::begin_pacing() {
  if (for_host_ || !decide()) return true;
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
  if (decision_.tally != nullptr && decision_.delegate == Delegate::none)
    group_->record(call(), decision_, std::chrono::steady_clock::now() - posted_, stall_.longest());
  return result_;
}

// Messages of a failed call may be left over, so its group cannot be trusted again.
ucs_status_t Request::abandon() noexcept {
  Context& context = group_->context();
  context.discard(std::move(execution_), *group_);
  Sentry* sentry = context.sentry();
  return sentry != nullptr && sentry->is_announcing() ? UCS_INPROGRESS : group_->status();
}

// Throws if there is no use in waiting on. Returns true if the request has ended meanwhile.
bool Request::watch() {
  Context& context = group_->context();
  if (const Network* network = context.directory().network();
      network != nullptr && purpose_ != Purpose::in_background)
    stall_.observe(network->activity());
  Sentry* sentry = context.sentry();
  if (sentry == nullptr || group_->size() == 1) return false;
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> limit = context.settings().timeout;
  if (limit.count() != 0 && now - posted_ >= limit)
    throw Error(UCS_ERR_TIMED_OUT,
                fmt::format("after UCX_BUILTIN_TIMEOUT={}s, {}", limit.count(), describe_wait()));

  sentry->listen();
  if (phase_ != Phase::queued && now - patrolled_ >= Sentry::time_between_patrols) {
    patrolled_ = now;
    if (patrol(*sentry)) return true;
  }
  if (const Failure* failure = sentry->failure_of(*group_))
    throw Error(failure->status, fmt::format("{}, but {}", describe_wait(), failure->describe()));
  return false;
}

// A peer may go as soon as it has done its part, so what it has sent gets every chance to arrive.
bool Request::patrol(Sentry& sentry) {
  constexpr int last_chances = 1024;
  const Rank lost = sentry.patrol(*group_, execution_->awaited()).value_or(Failure::nobody);
  if (std::exchange(suspect_, lost) != lost || lost == Failure::nobody) return false;
  for (int chance = 0; chance < last_chances; ++chance)
    if (step()) return true;
  if (std::ranges::count(execution_->awaited(), lost) > 0)
    sentry.record(*group_, {UCS_ERR_CONNECTION_RESET, group_->rank(), lost});
  return false;
}

std::string Request::describe_wait() const {
  constexpr std::size_t most_named = 16;
  std::string awaited = "an earlier collective";
  if (group_->status() == UCS_INPROGRESS) {
    awaited = "all ranks to make their first call";
  } else if (phase_ != Phase::queued) {
    const std::vector<Rank> ranks = execution_->awaited();
    const auto named = std::span(ranks).first(std::min(ranks.size(), most_named));
    awaited = fmt::format("rank {}", fmt::join(named, ", rank "));
    if (ranks.size() > most_named)
      awaited += fmt::format(" and {} more", ranks.size() - most_named);
  }
  return fmt::format("rank {} still waits for {}", group_->rank(), awaited);
}

void Request::combine_unlocked(const void* left, void* right, std::size_t count, void* request) {
  const Request& self = *static_cast<const Request*>(request);
  self.group_->context().unlocked(
      [&] { self.user_op_.combine(left, right, count, self.user_op_.arg); });
}

}  // namespace ucg
