#include "ucg/context.hpp"

#include <sched.h>

#include <algorithm>

#include "ucg/components.hpp"
#include "ucg/log.hpp"

namespace ucg {
namespace {

// Counted in polls that moved nothing. A poll of shared memory takes some 10 ns.
constexpr unsigned polls_before_yield = 4096;
constexpr unsigned spins_between_idle_calls = 512;
constexpr unsigned yields_between_idle_calls = 16;

bool has(const ucg_context_params_t& params, ucg_context_params_field field) {
  return (params.field_mask & field) != 0;
}

// Advances each item and drops those that end. Meanwhile callbacks and other threads may add more.
template <typename Item, typename Advance>
void advance_each(std::vector<Item*>& items, Advance advance) {
  for (std::size_t i = 0, known = items.size(); i < known; ++i)
    if (advance(*items[i])) items[i] = nullptr;
  std::erase(items, nullptr);
}

}  // namespace

Context::Context(const ucg_context_params_t& params)
    : settings_(read_settings()), directory_(settings_) {
  threads_ =
      has(params, UCG_CONTEXT_PARAM_FIELD_FLAGS) && (params.flags & UCG_CONTEXT_FLAG_THREADS) != 0;
  if (has(params, UCG_CONTEXT_PARAM_FIELD_LAUNCHER))
    directory_.place_in_job(params.launcher_rank, params.launcher_size);
  if (has(params, UCG_CONTEXT_PARAM_FIELD_IDLE)) {
    idle_ = params.idle;
    idle_arg_ = params.idle_arg;
  }
  if (!settings_.report.empty()) report_.emplace();
  keeps_time_ = report_ || settings_.timeout.count() != 0;
}

void Context::close() {
  const auto is_hopeful = [](const Group* group) { return group->status() == UCS_INPROGRESS; };
  wait_until([&] { return running_.empty() && std::ranges::none_of(setting_up_, is_hopeful); });
  if (report_) report_->write(settings_.report, directory_.launcher_rank());
}

Group& Context::create_group(const ucg_group_params_t& params) {
  Group& group = groups_.emplace_front(*this, params);
  group.position = groups_.begin();
  if (!group.advance_setup()) {
    ++group.users;
    setting_up_.push_back(&group);
    count_unfinished();
  }
  return group;
}

void Context::release(Group& group) {
  if (--group.users == 0) groups_.erase(group.position);
}

ucs_status_t Context::run(Group& group, const ucg_collective_params_t& params) {
  Request request;
  request.prepare(group, params);
  request.post(group.blocking_lane());
  ucs_status_t status = request.advance();
  if (status == UCS_INPROGRESS)
    wait_until([&] { return (status = request.advance()) != UCS_INPROGRESS; });
  if (status != UCS_OK) return status;

  if (request.for_host()) [[unlikely]] {
    group.last_algorithm = "host";
    group.record_host_call(request.call());
    return UCG_ERR_HOST;
  }
  group.last_algorithm = request.algorithm();
  return UCS_OK;
}

Request& Context::make_request(Group& group, const ucg_collective_params_t& params) {
  if (spare_requests_.empty()) spare_requests_.push_back(&requests_.emplace_back());
  Request& request = *spare_requests_.back();
  request.prepare(group, params);
  spare_requests_.pop_back();
  ++group.users;
  request.status = UCS_OK;
  request.freed = false;
  const bool calls_back = (params.field_mask & UCG_COLLECTIVE_PARAM_FIELD_DONE) != 0;
  request.done = calls_back && !request.for_host() ? params.done : nullptr;
  request.done_arg = calls_back ? params.done_arg : nullptr;
  if (request.for_host()) group.record_host_call(request.call());
  return request;
}

Request* Context::make_non_blocking(Group& group, const ucg_collective_params_t& params) {
  Request& request = make_request(group, params);
  const bool for_host = request.for_host();
  if (!for_host || request.compares()) request.post(group.next_non_blocking_lane());
  if (!for_host) return &request;

  // Members whose hints differ from ours are waiting to compare them.
  if (request.compares()) start(request);
  free(request);
  return nullptr;
}

Request* Context::make_persistent(Group& group, const ucg_collective_params_t& params) {
  Request& request = make_request(group, params);
  const std::optional<Lane> lane = group.new_persistent_lane();
  if (request.for_host() || !lane) {
    free(request);
    return nullptr;
  }
  request.make_persistent(*lane);
  return &request;
}

void Context::start(Request& request) {
  request.status = UCS_INPROGRESS;
  const ucs_status_t status = request.advance();
  if (status != UCS_INPROGRESS) {
    complete(request, status);
    return;
  }
  running_.push_back(&request);
  count_unfinished();
}

// The request may be gone or running again when this returns.
void Context::complete(Request& request, ucs_status_t status) {
  request.status = status;
  auto* const done = request.done;
  void* const arg = request.done_arg;
  if (request.freed) recycle(request);
  if (done != nullptr) unlocked([=] { done(status, arg); });
}

ucs_status_t Context::wait(const Request& request) {
  if (request.status == UCS_INPROGRESS)
    wait_until([&request] { return request.status != UCS_INPROGRESS; });
  return request.status;
}

void Context::free(Request& request) {
  request.freed = true;
  if (request.status != UCS_INPROGRESS) recycle(request);
}

void Context::recycle(Request& request) {
  release(request.group());
  spare_requests_.push_back(&request);
}

void Context::progress() {
  if (std::exchange(progressing_, true)) return;
  if (unfinished() == 0 && directory_.network() != nullptr) directory_.network()->poll_worker();
  advance_each(setting_up_, [this](Group& group) {
    if (!group.advance_setup()) return false;
    release(group);
    return true;
  });
  advance_each(running_, [this](Request& request) {
    const ucs_status_t status = request.advance();
    if (status != UCS_INPROGRESS) complete(request, status);
    return status != UCS_INPROGRESS;
  });
  progressing_ = false;
  count_unfinished();
}

void Context::count_unfinished() {
  unfinished_.store(static_cast<unsigned>(setting_up_.size() + running_.size()),
                    std::memory_order_relaxed);
}

template <typename Done>
void Context::wait_until(Done done) {
  ++waiters_;
  const Network* network = directory_.network();
  std::uint64_t activity = network != nullptr ? network->activity() : 0;
  for (unsigned idle_polls = 1;; ++idle_polls) {
    if (is_due_for_progress()) progress();
    if (done()) break;
    if (network != nullptr && network->activity() != activity && !directory_.crowded()) {
      activity = network->activity();
      idle_polls = 1;
    }
    rest(idle_polls);
  }
  --waiters_;
}

// A peer may be stuck behind the host's traffic, or be waiting for this very CPU.
void Context::rest(unsigned idle_polls) {
  const bool yields = directory_.crowded() || waiters_ > 1 || idle_polls > polls_before_yield;
  const bool calls_idle =
      idle_polls % (yields ? yields_between_idle_calls : spins_between_idle_calls) == 0;
  if (!yields && !calls_idle) return;
  unlocked([&] {
    if (calls_idle && idle_ != nullptr) idle_(idle_arg_);
    if (yields) sched_yield();
  });
}

void Context::say_once(std::string_view message, bool speaker) {
  if (is_news(message) && speaker) say(message);
}

std::unique_ptr<Execution> Context::new_execution() { return builtin_component().make_execution(); }

}  // namespace ucg
