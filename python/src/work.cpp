#include "work.hpp"

#include <algorithm>
#include <utility>

#include "callback_threads.hpp"
#include "group.hpp"
#include "interpreter.hpp"

namespace ucg_torch {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

}  // namespace

Work::Work(std::shared_ptr<ucg_group> group, int rank, c10d::OpType type,
           std::chrono::milliseconds timeout, bool in_background)
    : c10d::Work(rank, type),
      timeout_(timeout),
      in_background_(in_background),
      group_(std::move(group)),
      abortable_(group_) {}

template <class Params, class Start>
void Work::start_request(Params& params, Start start_it) {
  ucg_request_h request = nullptr;
  const ucs_status_t status = start_it(group_.get(), &params, &request);
  if (status == UCS_OK) {
    requests_.emplace_back(request, ucg_request_free);
    return;
  }
  if (first_failure_ == UCS_OK) first_failure_ = status;
  if (in_background_) count_end();
}

void Work::start(std::vector<Call> calls, std::vector<at::Tensor> result) {
  calls_ = std::move(calls);
  result_ = std::move(result);
  requests_.reserve(calls_.size());
  self_ = c10::intrusive_ptr<Work>::reclaim_copy(this);
  callbacks_due_ = in_background_ ? calls_.size() : 0;
  // Python's largest timedelta has more nanoseconds than fit.
  const std::chrono::nanoseconds limit = std::min<std::chrono::milliseconds>(timeout_, 1'000'000h);
  for (Call& call : calls_) {
    call.params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_DONE | UCG_COLLECTIVE_PARAM_FIELD_TIMEOUT;
    call.params.done = in_background_ ? note_end : nullptr;
    call.params.done_arg = this;
    call.params.timeout_ns = limit.count();
    start_request(call.params, ucg_collective_start);
  }
}

// A receive may be posted long before its message is due, so only a wait for it times out.
void Work::start_message(Buffer buffer, std::uint32_t peer, int tag) {
  const Buffer& kept = message_.emplace(std::move(buffer));
  result_ = {kept.tensor()};
  requests_.reserve(1);
  self_ = c10::intrusive_ptr<Work>::reclaim_copy(this);
  ucg_message_params_t params{};
  params.field_mask = UCG_MESSAGE_PARAM_FIELD_DATATYPE | UCG_MESSAGE_PARAM_FIELD_INFO;
  params.peer = peer;
  params.tag = tag;
  params.buffer = kept.address();
  params.bytes = kept.bytes();
  params.datatype = kept.datatype();
  params.info = &info_;
  start_request(params, opType_ == c10d::OpType::SEND ? ucg_message_send : ucg_message_recv);
}

void Work::release_resources() {
  result_.clear();
  message_.reset();
  future_.reset();
}

void Work::note_end(ucs_status_t /*status*/, void* work) { static_cast<Work*>(work)->count_end(); }

void Work::count_end() {
  const std::lock_guard lock(mutex_);
  if (--callbacks_due_ == 0 && future_) complete_future_elsewhere();
}

bool Work::advance(std::chrono::nanoseconds limit) {
  if (status_ != UCS_INPROGRESS) return true;
  std::unique_lock lock(advancing_, std::try_to_lock);
  if (!lock && !lock.try_lock_for(limit)) return false;
  if (status_ != UCS_INPROGRESS) return true;
  for (const c10::intrusive_ptr<Work>& work : earlier_)
    if (!work->advance(limit)) return false;
  for (; !requests_.empty(); requests_.pop_back()) {
    const ucs_status_t status = ucg_request_wait_for(requests_.back().get(), limit.count());
    if (status == UCS_INPROGRESS) return false;
    if (first_failure_ == UCS_OK) first_failure_ = status;
  }
  if (first_failure_ == UCS_OK && !std::ranges::all_of(calls_, &Call::has_received_all))
    first_failure_ = UCS_ERR_MESSAGE_TRUNCATED;
  // Freeing a tensor may take the GIL, so it comes after the lock.
  const std::vector<Call> calls = std::move(calls_);
  const std::vector<c10::intrusive_ptr<Work>> earlier = std::move(earlier_);
  const std::shared_ptr<ucg_group> group = std::move(group_);
  status_ = first_failure_;
  lock.unlock();
  return true;
}

bool Work::is_over() {
  if (const std::lock_guard lock(mutex_); callbacks_due_ > 0) return false;
  if (!advance(0ns)) return false;
  const std::lock_guard lock(mutex_);
  self_.reset();  // never the last reference, since the caller has one
  return true;
}

bool Work::isCompleted() { return is_over() || advance(0ns); }

bool Work::isSuccess() const { return status_ == UCS_OK || status_ == UCS_INPROGRESS; }

std::exception_ptr Work::exception() const {
  try {
    if (!isSuccess()) fail(c10d::opTypeToString(opType_), status_);
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

int Work::sourceRank() const {
  TORCH_CHECK(is_message() && opType_ != c10d::OpType::SEND && status_ == UCS_OK,
              "ucg: only a receive that has ended has a source");
  return static_cast<int>(info_.sender);
}

bool Work::wait(std::chrono::milliseconds timeout) {
  const bool has_own_timeout = timeout > kNoTimeout;
  const std::chrono::milliseconds limit = has_own_timeout ? timeout : timeout_;
  const Clock::time_point began = Clock::now();
  while (!advance(std::min(limit, between_signal_checks))) {
    check_signals();
    if ((!has_own_timeout && !is_message()) ||
        std::chrono::floor<std::chrono::milliseconds>(Clock::now() - began) < limit)
      continue;
    // A caller that has set its own limit may go on waiting later.
    if (!has_own_timeout) abort();
    fail("the wait for " + c10d::opTypeToString(opType_), UCS_ERR_TIMED_OUT);
  }
  is_over();
  if (!isSuccess()) fail(c10d::opTypeToString(opType_), status_);
  return true;
}

void Work::abort() {
  if (const std::shared_ptr<ucg_group> group = abortable_.lock();
      group && status_ == UCS_INPROGRESS)
    ucg_group_abort(group.get());
}

c10::intrusive_ptr<c10::ivalue::Future> Work::getFuture() {
  std::unique_lock lock(mutex_);
  if (future_) return future_;
  future_ = c10::make_intrusive<c10::ivalue::Future>(c10::ListType::ofTensors());
  if (callbacks_due_ > 0) return future_;
  lock.unlock();
  isCompleted() ? complete_future() : complete_future_elsewhere();
  return future_;
}

void Work::complete_future() {
  while (!advance(between_signal_checks)) {
  }
  is_over();
  isSuccess() ? future_->markCompleted(c10::IValue(result_)) : future_->setError(exception());
}

void Work::complete_future_elsewhere() {
  run_on_callback_thread(
      [self = c10::intrusive_ptr<Work>::reclaim_copy(this)] { self->complete_future(); });
}

}  // namespace ucg_torch
