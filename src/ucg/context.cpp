#include "ucg/context.hpp"

#include <algorithm>

#include "ucg/components.hpp"
#include "ucg/log.hpp"
#include "ucg/waiter.hpp"

namespace ucg {
namespace {

bool has(const ucg_context_params_t& params, ucg_context_params_field field) {
  return (params.field_mask & field) != 0;
}

bool has(const ucg_context_params_t& params, ucg_context_flags flag) {
  return has(params, UCG_CONTEXT_PARAM_FIELD_FLAGS) && (params.flags & flag) != 0;
}

bool detects_failures(const ucg_context_params_t& params, const Settings& settings) {
  return has(params, UCG_CONTEXT_FLAG_DETECT_FAILURES) || settings.timeout.count() != 0;
}

// So that adding to the list cannot fail once there is no way back.
template <typename Item>
void make_room(std::vector<Item>& list, std::size_t items) {
  if (list.capacity() < items) list.reserve(2 * items);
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
    : threads_(has(params, UCG_CONTEXT_FLAG_THREADS)),
      settings_(read_settings()),
      directory_(settings_, detects_failures(params, settings_)) {
  if (has(params, UCG_CONTEXT_PARAM_FIELD_LAUNCHER))
    directory_.place_in_job(params.launcher_rank, params.launcher_size);
  if (has(params, UCG_CONTEXT_PARAM_FIELD_IDLE)) {
    idle_ = params.idle;
    idle_arg_ = params.idle_arg;
  }
  if (!settings_.report.empty()) report_.emplace();
  if (detects_failures(params, settings_)) sentry_.emplace(directory_);
  watches_calls_ = settings_.check || sentry_;
  keeps_time_ = report_ || sentry_;
}

void Context::close() {
  const auto is_hopeful = [](const Group* group) { return group->status() == UCS_INPROGRESS; };
  wait_until([&] { return running_.empty() && std::ranges::none_of(setting_up_, is_hopeful); });
  if (sentry_) wait_until([this] { return !sentry_->is_announcing(); });
  directory_.close();
  if (report_) report_->write(settings_.report, directory_.launcher_rank());
}

Group& Context::create_group(const ucg_group_params_t& params) {
  make_room(setting_up_, setting_up_.size() + 1);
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
  if (--group.users > 0) return;
  std::erase(delegating_, &group);
  groups_.erase(group.position);
}

Request& Context::make_request(Group& group, const ucg_collective_params_t& params) {
  if (spare_requests_.empty()) {
    make_room(spare_requests_, requests_.size() + 1);
    // One that restarts from its callback is there twice for a moment.
    make_room(running_, 2 * (requests_.size() + 1));
    spare_requests_.push_back(&requests_.emplace_back());
  }
  Request& request = *spare_requests_.back();
  request.prepare(group,
                  Arguments(Arguments::collective_of(params), params, group.rank(), group.size()),
                  Request::Purpose::in_background);
  spare_requests_.pop_back();
  ++group.users;
  request.status = UCS_OK;
  request.freed = false;
  const bool calls_back = (params.field_mask & UCG_COLLECTIVE_PARAM_FIELD_DONE) != 0;
  request.done = calls_back && !request.for_host() ? params.done : nullptr;
  request.done_arg = calls_back ? params.done_arg : nullptr;
  if (request.for_host()) group.record_host_call(request.call(), request.host_rule());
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
  tend_peers();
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

void Context::tend_peers() noexcept {
  try {
    if (Network* network = directory_.network(); unfinished() == 0 && network != nullptr)
      network->tend_transport();
    if (sentry_) sentry_->listen();
    for (Group* group : delegating_) group->tend_delegations();
  } catch (...) {
    explain_current_exception();
  }
}

void Context::count_unfinished() {
  unfinished_.store(static_cast<unsigned>(setting_up_.size() + running_.size()),
                    std::memory_order_relaxed);
}

void Context::say_once(std::string_view message, bool speaker) {
  if (is_news(message) && speaker) say(message);
}

// Only failure detection keeps the transport out of an execution's memory. Without it, that memory
// has to last, and so has the group with its plans.
void Context::discard(std::unique_ptr<Execution> execution, Group& group) noexcept {
  if (!execution || sentry_) return;
  execution->cancel();
  broken_executions_.push_back(std::move(execution));
  ++group.users;
}

std::unique_ptr<Execution> Context::new_execution() {
  ++executions_made_;
  make_room(idle_executions_, executions_made_);
  make_room(broken_executions_, executions_made_);
  return builtin_component().make_execution();
}

}  // namespace ucg
