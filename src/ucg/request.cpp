#include "ucg/request.hpp"

#include "ucg/context.hpp"
#include "ucg/waiter.hpp"
#include "util/floating_point_guard.hpp"
#include "util/log.hpp"

namespace ucg {
namespace {

constexpr Operands barrier_operands{};

}  // namespace

void Request::prepare(Group& group, const Arguments& arguments, Purpose purpose) {
  arguments_ = arguments;
  arguments_.operands.is_blocking =
      purpose != Purpose::in_background && purpose != Purpose::message;
  group_ = &group;
  hints_ = group.hints();
  purpose_ = purpose;
  const bool is_new = purpose == Purpose::in_background || purpose == Purpose::blocking;
  const bool follows_rules = purpose == Purpose::in_background && arguments.neighbors == nullptr;
  host_rule_ = follows_rules ? group.host_rule(call()) : nullptr;
  for_host_ = is_new && (group.goes_to_host(arguments) || host_rule_ != nullptr);
  must_compare_ = is_new && (group.hints_need_comparing() || group.context().settings().check);
  own_bytes_ =
      purpose == Purpose::in_background && !for_host_ ? arguments.own_bytes(group.size()) : 0;
  skip_reason_.reset();

  ucg_user_op_t& op = arguments_.operands.user_op;
  if (op.combine != nullptr) user_op_ = std::exchange(op, {combine, this, op.commutative});
}

void Request::prepare_to_skip(Group& group, ucs_status_t reason) {
  prepare(group, {}, Purpose::internal);
  skip_reason_ = reason;
}

void Request::post(Stream& stream) {
  stream_ = &stream;
  turn_ = stream.posted++;
  state_ = State::queued;
  result_ = UCS_OK;
  decision_ = {};
  checkpoint_ = nullptr;
  watch_ = {};
  deadline_ = {};
  ended_.clear();
  objection_.reset();
  compares_ = must_compare_;
  Operands& operands = arguments_.operands;
  operands.user_op_keeps_lock =
      operands.user_op.combine != nullptr && !group_->context().has_threads();
  if (compares_ && !persistent()) group_->assume_hints_agree();
  number_ = purpose_ == Purpose::in_background || purpose_ == Purpose::blocking
                ? group_->count_call(call().collective)
                : group_->calls() + 1;
  if (group_->context().report() == nullptr) return;
  posted_ = std::chrono::steady_clock::now();
  stall_.begin(posted_, false);
}

void Request::resume(Checkpoint& checkpoint,
                     std::optional<std::chrono::steady_clock::time_point> began) {
  checkpoint_ = &checkpoint;
  if (began) stall_.begin(posted_ = *began, true);
}

ucs_status_t Request::advance() {
  try {
    const ucs_status_t group_status = group_->status();
    if (group_status == UCS_OK) [[likely]] {
      if (step()) return finish();
    } else if (group_status != UCS_INPROGRESS) {
      return abandon();
    }
    return watch() ? finish() : UCS_INPROGRESS;
  } catch (...) {
    return break_off();
  }
}

void Request::go_to_background() {
  outcome_ = UCS_INPROGRESS;
  if (arguments_.operands.kernel != nullptr) fegetmode(&floating_point_mode_);
}

ucs_status_t Request::advance_in_background() {
  if (outcome_ != UCS_INPROGRESS) return outcome_;
  if (arguments_.operands.kernel == nullptr) return outcome_ = advance();
  const BorrowedFloatingPointMode mode(floating_point_mode_);
  return outcome_ = advance();
}

// This and each begin function return true if the request has ended.
bool Request::step() {
  if (state_ == State::queued)
    return stream_->ended == turn_ && (!is_message() || match()) && begin();
  if (state_ != State::active) [[unlikely]]
    return leave();
  return task_->advance() && (phase_ != Phase::comparing || end_comparing());
}

bool Request::begin() {
  state_ = State::active;
  stream_->current = this;
  if (!skip_reason_) [[likely]]
    return compares_ ? begin_comparing() : begin_running();
  if (*skip_reason_ == UCS_OK) return true;
  stop(*skip_reason_);
  return leave();
}

bool Request::begin_comparing() {
  auto& [summary, operands] =
      comparison_.emplace(Comparison{ArgumentCheck(hints_, group_->rank()), {}});
  if (group_->context().settings().check) summary.add(arguments_, group_->size());
  operands = {.collective = Collective::allreduce,
              .in_place = true,
              .output = reinterpret_cast<std::byte*>(&summary),
              .count = 1,
              .element_size = sizeof summary,
              .user_op = {.combine = ArgumentCheck::combine}};
  const Call reduction{Collective::allreduce, sizeof summary, sizeof summary, false};
  return start(Phase::comparing, group_->decisions().internal(reduction), operands) &&
         end_comparing();
}

bool Request::end_comparing() {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): begin_comparing has set it
  const std::string difference = comparison_->summary.describe_difference();
  if (difference.empty()) {
    must_compare_ = group_->context().settings().check;
    return begin_running();
  }
  if (group_->rank() == 0) say(group_->describe(name()) + ": " + difference);
  return begin_refusing(UCS_ERR_INVALID_PARAM);
}

// Returns false if the call is for the host or a component.
bool Request::decide() {
  Decisions& decisions = group_->decisions();
  if (purpose_ == Purpose::internal) [[unlikely]] {
    decision_.plans = &decisions.internal(call());
    decision_.signature = index_of(call().collective);
    return true;
  }
  if (is_message()) [[unlikely]] {
    decision_.plans = &group_->message_queues().plans_for(group_->member_set()->members, envelope_);
    return true;
  }
  const bool is_blocking = purpose_ == Purpose::blocking;
  decision_ = group_->decide(arguments_, hints_.code(call().collective), is_blocking);
  if (decision_.plans != nullptr) [[likely]] {
    for_host_ = decision_.stats != nullptr && is_blocking && Group::is_hosts_turn(turn_) &&
                !arguments_.empty && group_->is_compared(sample(), decision_);
    return !for_host_;
  }

  if (decision_.host_rule != nullptr && is_blocking) {
    host_rule_ = decision_.host_rule;
    for_host_ = true;
    return false;
  }
  if (decision_.component != ComponentId::none && !arguments_.empty) return false;
  // A host rule here has needed the layout, and the user's call may have returned by now.
  if (decision_.host_rule != nullptr || decision_.component != ComponentId::none)
    decision_ = decisions.decide(call(), Hints::automatic);
  return true;
}

bool Request::begin_running() {
  if (for_host_ || !decide()) return true;
  if (decision_.plans == nullptr) [[unlikely]]
    return begin_refusing(UCS_ERR_REJECTED);
  if (arguments_.empty) return true;
  if (purpose_ == Purpose::in_background && !has_checkpoint() &&
      fits_fast_path(arguments_, decision_) && arguments_.op != UCG_OP_USER &&
      arguments_.op != UCG_OP_AVG && arguments_.operands.received == nullptr)
    return start_on_fast_path();
  return start(Phase::running, *decision_.plans, arguments_.operands, decision_.segmenting,
               checkpoint_);
}

// Its messages leave before the executor is made ready, which the last rank to come never needs.
bool Request::start_on_fast_path() {
  ImpatientWaiter impatient;
  Checkpoint checkpoint;
  phase_ = Phase::running;
  PlanCache& plans = *decision_.plans;
  return plans.run_fast_path(arguments_.operands, header(), impatient, checkpoint) ||
         start(Phase::running, plans, arguments_.operands, decision_.segmenting, &checkpoint);
}

bool Request::begin_refusing(ucs_status_t reason) {
  result_ = reason;
  return start(Phase::refusing, group_->decisions().barrier(), barrier_operands);
}

bool Request::start(Phase phase, PlanCache& plans, const Operands& operands, Segmenting segmenting,
                    Checkpoint* checkpoint) {
  phase_ = phase;
  if (!task_) task_ = group_->context().borrow_task();
  return task_->start(plans, operands, segmenting, header(), checkpoint);
}

Header Request::header() const {
  if (is_message()) [[unlikely]]
    return message_header(group_->id(), envelope_.tag_in(group_->id()));
  Header header{.tag = group_->tag_of(*stream_), .call = Stream::call_number(turn_, phase_)};
  if (phase_ == Phase::running) {
    header.bytes = arguments_.bytes;
    header.signature = decision_.signature + arguments_.signature;
  }
  return header;
}

ucs_status_t Request::finish() {
  ++stream_->ended;
  stream_->current = nullptr;
  if (task_) group_->context().give_back(std::move(task_));
  if (result_ != UCS_OK) [[unlikely]] {
    stream_->failed_turn = turn_;
    stream_->failure = result_;
    if (compares_ && phase_ != Phase::running && !persistent()) group_->doubt_hints();
  } else if (decision_.stats != nullptr && decision_.component == ComponentId::none && !for_host_) {
    observe_stall(true);
    group_->record(sample(), decision_, id(), posted_, stall_.longest());
  }
  if (is_message()) [[unlikely]]
    group_->message_queues().drop_if_idle(envelope_);
  return result_;
}

void Request::combine(const void* left, void* right, std::size_t count, void* request) {
  const Request& self = *static_cast<const Request*>(request);
  const auto apply = [&] { self.user_op_.combine(left, right, count, self.user_op_.arg); };
  Context& context = self.group_->context();
  if (self.arguments_.operands.user_op_keeps_lock) {
    const Context::Standstill standstill(context);
    apply();
  } else {
    context.unlocked(apply);
  }
}

}  // namespace ucg
