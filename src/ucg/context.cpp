#include "ucg/context.hpp"

#include <algorithm>

#include "ucg/config/job_rules.hpp"
#include "ucg/plugin/loader.hpp"
#include "ucg/waiter.hpp"
#include "util/log.hpp"
#include "util/polling.hpp"

namespace ucg {
namespace {

// Waking the thread takes about as long as a call of the first size, and is lost in the second.
constexpr std::size_t long_from = 128 << 10U, very_long_from = 8 << 20U;

bool has(const ucg_context_params_t& params, ucg_context_params_field field) {
  return (params.field_mask & field) != 0;
}

bool has(const ucg_context_params_t& params, ucg_context_flags flag) {
  return has(params, UCG_CONTEXT_PARAM_FIELD_FLAGS) && (params.flags & flag) != 0;
}

Settings settings_for(const ucg_context_params_t& params) {
  Settings settings =
      has(params, UCG_CONTEXT_PARAM_FIELD_RULES)
          ? read_settings({static_cast<const std::uint8_t*>(params.rules), params.rules_bytes})
          : read_settings();
  if (has(params, UCG_CONTEXT_FLAG_IN_NETWORK_HOST)) leave_in_network_calls_to_host(settings);
  if (has(params, UCG_CONTEXT_FLAG_NO_HOST)) leave_nothing_to_host(settings);
  return settings;
}

// So that adding to the list cannot fail once there is no way back.
template <typename Item>
void make_room(std::vector<Item>& list, std::size_t items) {
  if (list.capacity() < items) list.reserve(2 * items);
}

}  // namespace

Context::Context(const ucg_context_params_t& params)
    : settings_(settings_for(params)),
      detects_failures_(has(params, UCG_CONTEXT_FLAG_DETECT_FAILURES) ||
                        settings_.timeout.count() != 0),
      calls_back_on_thread_(has(params, UCG_CONTEXT_FLAG_DONE_ON_THREAD)),
      answers_watchdog_(settings_.watchdog.count() != 0 || settings_.timeout.count() != 0),
      peers_(settings_, detects_failures_),
      thread_(*this, lock_,
              settings_.progress_thread &&
                  (calls_back_on_thread_ || has(params, UCG_CONTEXT_FLAG_PROGRESS_THREAD))) {
  if (calls_back_on_thread_ || has(params, UCG_CONTEXT_FLAG_THREADS)) allow_threads();
  if (has(params, UCG_CONTEXT_PARAM_FIELD_LAUNCHER))
    peers_.place_in_job(params.launcher_rank, params.launcher_size);
  if (has(params, UCG_CONTEXT_PARAM_FIELD_RANKS_ON_NODE))
    peers_.ranks_on_node = params.ranks_on_node;
  if (has(params, UCG_CONTEXT_PARAM_FIELD_IDLE)) {
    idle_ = params.idle;
    idle_arg_ = params.idle_arg;
  }
  const bool names_library =
      has(params, UCG_CONTEXT_PARAM_FIELD_LIBRARY) && params.library != nullptr;
  if (settings_.records())
    report_ = std::make_unique<Report>(settings_, peers_, names_library ? params.library : "");
}

bool Context::try_lock() {
  if (!has_threads()) return lock(), true;
  bool was_lent = false;
  const bool is_locked = lock_.try_lock(was_lent);
  if (was_lent) take_back();
  return is_locked;
}

void Context::close() {
  unlocked([this] { thread_.stop(); });
  const auto is_hopeful = [](const Group* group) { return group->status() == UCS_INPROGRESS; };
  wait_until([&] { return running_.empty() && std::ranges::none_of(setting_up_, is_hopeful); });
  disconnect();
  peers_.close();
  if (report_) report_->write(true);
}

// Closing a connection may drop what the peer has not read yet, so this waits for its answer.
void Context::disconnect() {
  using namespace std::chrono_literals;
  peers_.disconnect();
  const auto began = coarse_now();
  const std::chrono::nanoseconds timeout = settings_.timeout != 0s ? settings_.timeout : 10s;
  wait_until([&] {
    const auto now = coarse_now();
    if (Network* network = peers_.network()) network->poll_all();
    failure_detector_.listen(now);
    // Lets UCP finish the connections with which peers on libfabric have tested this process.
    if (detects_failures_ && settings_.transport == Transport::ofi && now - began < 100ms)
      return false;
    const Link::DisconnectState disconnect_state = peers_.disconnect_state();
    return disconnect_state == Link::DisconnectState::done || now - began >= timeout ||
           (disconnect_state == Link::DisconnectState::unanswered && now - began >= 200ms);
  });
}

Group& Context::create_group(const ucg_group_params_t& params) {
  make_room(setting_up_, setting_up_.size() + 1);
  Group& group = groups_.emplace_front(*this, params);
  group.position = groups_.begin();
  leaves_work_ = true;
  if (!group.advance_bootstrap()) {
    ++group.users;
    setting_up_.push_back(&group);
    count_unfinished();
  }
  return group;
}

void Context::release(Group& group) {
  if (--group.users > 0) return;
  std::erase(with_components_, &group);
  failure_detector_.retire(group);
  if (Network* network = peers_.network(); network != nullptr && network->has_early_data())
    for (Rank rank = 0; rank < group.size(); ++rank)
      if (Link* link = group.existing_link_to(rank)) link->discard_group(group.id());
  const bool may_leave_unused_peers = group.may_leave_unused_peers();
  groups_.erase(group.position);
  if (may_leave_unused_peers) release_unused_peers();
}

void Context::release_unused_peers() {
  std::unordered_set<const MemberSet*> member_sets;
  std::unordered_set<ProcessId> needed;
  for (const Group& group : groups_)
    if (const MemberSet* member_set = group.member_set();
        member_set != nullptr && member_sets.insert(member_set).second)
      for (const ProcessId process : member_set->processes)
        if (peers_.existing_link_to(process) != nullptr) needed.insert(process);
  member_sets_.drop_unused();
  failure_detector_.forget_links();
  peers_.release_all_but(needed);
}

Request& Context::take_request(Group& group) {
  if (spare_requests_.empty()) {
    make_room(spare_requests_, requests_.size() + 1);
    // One that restarts from its callback is there twice for a moment.
    make_room(running_, 2 * (requests_.size() + 1));
    spare_requests_.push_back(&requests_.emplace_back());
  }
  Request& request = *spare_requests_.back();
  spare_requests_.pop_back();
  ++group.users;
  request.status = UCS_OK;
  request.freed = false;
  request.done = nullptr;
  return request;
}

Request& Context::make_request(Group& group, const ucg_collective_params_t& params,
                               ucg_form_t form) {
  const auto prepare = [&]() -> Request& {
    const Arguments arguments = group.arguments_of(Arguments::collective_of(params), params);
    Request& request = take_request(group);
    request.prepare(group, arguments, Request::Purpose::in_background);
    return request;
  };
  Request* prepared = nullptr;
  try {
    prepared = &prepare();
  } catch (const CallError& error) {
    skip(group, form, error.status());
    throw;
  } catch (const std::bad_alloc&) {
    skip(group, form, UCS_ERR_NO_MEMORY);
    throw;
  }
  Request& request = *prepared;
  const bool calls_back = (params.field_mask & UCG_COLLECTIVE_PARAM_FIELD_DONE) != 0;
  request.done = calls_back && !request.for_host() ? params.done : nullptr;
  request.done_arg = calls_back ? params.done_arg : nullptr;
  return request;
}

ucs_status_t Context::start_request(Group& group, const ucg_collective_params_t& params,
                                    ucg_request_h& handle, Checkpoint* checkpoint) {
  Request& request = make_request(group, params, UCG_FORM_NON_BLOCKING);
  request.post(group.next_non_blocking_stream());
  if (request.for_host()) {
    // It takes its turn, and compares hints with members whose hints may differ.
    start(request);
    leave_to_host(request);
    return UCG_ERR_HOST;
  }
  if (checkpoint != nullptr) request.resume(*checkpoint, std::nullopt);
  handle = reinterpret_cast<ucg_request_h>(&request);
  start(request);
  return UCS_OK;
}

// For a call that has ended on the fast path. There is a spare request.
void Context::end_at_once(Group& group, const ucg_collective_params_t& params,
                          ucg_request_h& handle) {
  group.next_non_blocking_stream();
  Request& request = take_request(group);
  request.prepare_as_ended(group);
  handle = reinterpret_cast<ucg_request_h>(&request);
  if ((params.field_mask & UCG_COLLECTIVE_PARAM_FIELD_DONE) != 0 && params.done != nullptr)
    unlocked([&] { params.done(UCS_OK, params.done_arg); });
}

Request* Context::make_persistent(Group& group, const ucg_collective_params_t& params) {
  Request& request = make_request(group, params, UCG_FORM_PERSISTENT);
  const std::optional<Stream> stream = group.new_persistent_stream();
  if (request.for_host() || !stream) {
    leave_to_host(request);
    return nullptr;
  }
  request.make_persistent(*stream);
  return &request;
}

Request& Context::make_message(Group& group, const ucg_message_params_t& params, bool is_send) {
  const auto has_field = [&params](ucg_message_params_field field) {
    return (params.field_mask & field) != 0;
  };
  const Arguments arguments(params, is_send, group.rank(), group.size());
  const Envelope envelope{params.tag, params.peer, is_send};
  MessageQueues& queues = group.message_queues();
  Stream& stream = queues.stream_for(envelope);
  Request* request = nullptr;
  try {
    request = &take_request(group);
  } catch (const std::bad_alloc&) {
    queues.drop_if_idle(envelope);
    throw;
  }
  const bool tells = !is_send && has_field(UCG_MESSAGE_PARAM_FIELD_INFO);
  request->prepare_message(group, arguments, envelope, tells ? params.info : nullptr);
  if (has_field(UCG_MESSAGE_PARAM_FIELD_DONE)) {
    request->done = params.done;
    request->done_arg = params.done_arg;
  }
  request->post(stream);
  return *request;
}

void Context::leave_to_host(Request& request) {
  Group& group = request.group();
  const Arguments arguments = request.arguments();
  const Rule* rule = request.host_rule();
  const bool is_chosen = request.for_host();
  free(request);
  if (is_chosen) group.record_host_call(arguments, rule);
}

ucs_status_t Context::skip(Group& group, ucg_form_t form, ucs_status_t reason) noexcept {
  try {
    if (form == UCG_FORM_BLOCKING) return skip_blocking(group, reason);
    std::optional<Stream> own_stream;
    if (form == UCG_FORM_PERSISTENT) {
      own_stream = group.new_persistent_stream();
      if (!own_stream) return reason;
    }
    Request& request = take_request(group);
    request.prepare_to_skip(group, reason);
    if (own_stream) request.make_persistent(*own_stream);
    own_stream ? request.post() : request.post(group.next_non_blocking_stream());
    start(request);
    free(request);
  } catch (...) {
    group.fail(explain_current_exception());
  }
  return reason;
}

std::optional<ucs_status_t> Context::answer(const Notice& query) {
  const CallId& call = query.call;
  const auto group = std::ranges::find(groups_, call.group, &Group::id);
  if (group == groups_.end() || !group->has_given_out_stream(call.stream)) return std::nullopt;
  const Stream* stream = stream_of(*group, call.stream);
  if (stream == nullptr) return UCS_OK;
  if (call.turn < stream->ended) return call.turn == stream->failed_turn ? stream->failure : UCS_OK;
  if (call.turn == stream->ended && stream->current != nullptr)
    return stream->current->answer(query);
  return std::nullopt;
}

// Null for that of a persistent request which is gone.
const Stream* Context::stream_of(const Group& group, std::uint32_t number) const {
  if (const Stream* shared = group.shared_stream(number)) return shared;
  const auto owner = std::ranges::find_if(requests_, [&](const Request& request) {
    return request.own_stream().number == number && &request.group() == &group;
  });
  return owner != requests_.end() ? &owner->own_stream() : nullptr;
}

std::optional<Watchdog::Wait> Context::stalled_call(const CallId& call,
                                                    std::chrono::nanoseconds least) {
  std::vector<const Request*> holding_up;
  for (Group& group : groups_) {
    holding_up.push_back(group.blocking_stream().current);
    const Stream* stream = group.id() == call.group ? stream_of(group, call.stream) : nullptr;
    if (stream == nullptr || stream->current == nullptr) continue;
    if (auto wait = stream->current->stalled_for(least, false)) return wait;
  }
  holding_up.insert(holding_up.end(), running_.begin(), running_.end());
  for (const Request* request : holding_up)
    if (auto wait = request != nullptr ? request->stalled_for(least, true) : std::nullopt)
      return wait;
  return std::nullopt;
}

void Context::start(Request& request) {
  const BusyTime busy(*this);
  request.status = UCS_INPROGRESS;
  leaves_work_ = true;
  // A long call's first steps could take as long as all of it, and then hide nothing.
  const bool is_for_thread = request.own_bytes() >= long_from && thread_.is_allowed() &&
                             !request.needs_caller() && !request.has_checkpoint();
  ucs_status_t status = UCS_INPROGRESS;
  if (!stands_still_)
    status = is_for_thread ? send_while_peers_receive(request) : request.advance();
  if (status != UCS_INPROGRESS) {
    complete(request, status);
    return;
  }
  // A program that has asked for a callback may be waiting for it already.
  if ((is_for_thread && (thread_.expects_overlap() || request.own_bytes() >= very_long_from)) ||
      (calls_back_on_thread_ && request.done != nullptr))
    urgent_bytes_ = std::max<std::size_t>(request.own_bytes(), 1);
  request.go_to_background();
  running_.push_back(&request);
  count_unfinished();
}

// All other members need the root of a Bcast or a Scatter. If they are there already, its copying
// takes them less time than waking its thread would.
ucs_status_t Context::send_while_peers_receive(Request& request) {
  constexpr std::size_t most_bytes = 2 << 20U;
  constexpr unsigned most_idle_polls = 512;  // about as long as waking the thread takes
  const Network* network = peers_.network();
  if (!request.only_sends() || request.own_bytes() > most_bytes || network == nullptr ||
      network->transport_carries_data || peers_.oversubscribed())
    return UCS_INPROGRESS;
  ucs_status_t status = UCS_INPROGRESS;
  for (unsigned idle_polls = 0; status == UCS_INPROGRESS && idle_polls < most_idle_polls;) {
    const std::uint64_t activity = network->activity();
    status = request.advance();
    idle_polls = network->activity() == activity ? idle_polls + 1 : 0;
  }
  return status;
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
  const BusyTime busy(*this);
  if (request.status == UCS_INPROGRESS)
    wait_until([&request] { return request.status != UCS_INPROGRESS; });
  return request.status;
}

ucs_status_t Context::wait_for(const Request& request, std::chrono::nanoseconds limit) {
  const BusyTime busy(*this);
  if (request.status != UCS_INPROGRESS) return request.status;
  const auto began = coarse_now();
  progress();
  wait_until([&] { return request.status != UCS_INPROGRESS || coarse_now() - began >= limit; });
  return request.status;
}

void Context::abort(Group& group) {
  if (group.status() != UCS_OK && group.status() != UCS_INPROGRESS) return;
  group.fail(UCS_ERR_CANCELED);
  leaves_work_ = true;
  urgent_bytes_ = 1;
}

void Context::free(Request& request) {
  request.freed = true;
  if (request.status != UCS_INPROGRESS) recycle(request);
}

void Context::recycle(Request& request) {
  request.make_persistent({});
  spare_requests_.push_back(&request);
  release(request.group());
}

void Context::progress() {
  if (stands_still_ || progressing_) return;
  if (is_event_signalled() && is_event_signalled_.exchange(false)) event_.consume();
  progressing_ = true;
  progress_peers();
  // NOLINTNEXTLINE(modernize-loop-convert): callbacks and other threads may add more
  for (std::size_t i = 0, known = setting_up_.size(); i < known; ++i)
    if (setting_up_[i]->advance_bootstrap()) release(*std::exchange(setting_up_[i], nullptr));
  std::erase(setting_up_, nullptr);
  progressing_ = false;
  if (running_.empty()) {
    count_unfinished();
    return;
  }
  // A blocking call that waits counts by itself.
  std::optional<BusyTime> busy;
  if (waiters == 0) busy.emplace(*this);
  advance_requests([](Request& request) { return request.advance_in_background(); });
}

void Context::progress_peers() noexcept {
  try {
    // A request that uses the transport polls it. Without one, UCP may still owe a peer something.
    Network* network = peers_.network();
    if (unfinished() == 0 && network != nullptr && network->transport_carries_data)
      network->poll_transport();
    failure_detector_.listen(coarse_now());
    for (Group* group : with_components_) group->progress_components();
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

// Only failure detection keeps the transport out of a task's memory. Without it, that memory
// has to last, and so has the group with its plans.
void Context::discard(std::unique_ptr<Task> task, Group& group) noexcept {
  if (!task || detects_failures_) return;
  task->abandon();
  broken_tasks_.push_back(std::move(task));
  ++group.users;
}

std::unique_ptr<Task> Context::new_task() {
  ++tasks_made_;
  make_room(idle_tasks_, tasks_made_);
  make_room(broken_tasks_, tasks_made_);
  return builtin_module().make_task();
}

}  // namespace ucg
