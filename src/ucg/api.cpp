// The C API: handles to objects, the lock, and exceptions to statuses.
#include <ucg/ucg.h>

#include <memory>
#include <mutex>

#include "ucg/config/job_rules.hpp"
#include "ucg/context.hpp"
#include "util/errno_guard.hpp"
#include "util/error.hpp"
#include "util/log.hpp"

namespace {

using ucg::Context;
using ucg::Group;
using ucg::Request;

Context& object(ucg_context_h handle) { return *reinterpret_cast<Context*>(handle); }
Group& object(ucg_group_h handle) { return *reinterpret_cast<Group*>(handle); }
Request& object(ucg_request_h handle) { return *reinterpret_cast<Request*>(handle); }

// Runs `body`, which returns a status or nothing.
template <typename Body>
ucs_status_t guarded(Body body) noexcept {
  const ucg::ErrnoGuard errno_guard;
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return UCS_OK;
    } else {
      return body();
    }
  } catch (...) {
    return ucg::explain_current_exception();
  }
}

template <typename Body>
ucs_status_t locked(Context& context, Body body) noexcept {
  return guarded([&] {
    const std::lock_guard lock(context);
    return body();
  });
}

bool exists(ucg_collective_t collective) {
  return static_cast<unsigned>(collective) < UCG_COLLECTIVE_LAST;
}

bool is_on_device(const ucg_collective_params_t& params) {
  return (params.field_mask & UCG_COLLECTIVE_PARAM_FIELD_MEMORY_TYPE) != 0 &&
         params.memory_type != UCS_MEMORY_TYPE_HOST;
}

ucs_status_t start_message(Group& group, const ucg_message_params_t& params, bool is_send,
                           ucg_request_h* request) {
  Context& context = group.context();
  return locked(context, [&] {
    Request& made = context.make_message(group, params, is_send);
    *request = reinterpret_cast<ucg_request_h>(&made);
    context.start(made);
  });
}

// Null if UCP cannot start, which the set-up of a group will explain.
const ucg::Worker* worker_of(Context& context) noexcept {
  try {
    const std::lock_guard lock(context);
    return context.peers().start_transport().worker();
  } catch (...) {
    return nullptr;
  }
}

}  // namespace

const char* ucg_version_string() { return UCG_VERSION; }

const char* ucg_collective_name(ucg_collective_t collective) {
  return exists(collective) ? ucg::collective_traits[collective].name.data() : nullptr;
}

const char* ucg_algorithm_name(ucg_collective_t collective, unsigned index, unsigned* id) {
  if (!exists(collective)) return nullptr;
  const auto algorithms = ucg::algorithms_of(static_cast<ucg::Collective>(collective));
  if (index >= algorithms.size()) return nullptr;
  if (id != nullptr) *id = algorithms[index].id;
  return algorithms[index].name.data();
}

void ucg_claim_settings() {
  try {
    ucg::claim_variables();
  } catch (...) {  // NOLINT(bugprone-empty-catch): ucg_context_create will fail too, and say why
  }
}

ucs_status_t ucg_read_setting(const char* name, char* value, size_t size) {
  return guarded([&] {
    const std::optional<std::string> text = ucg::read_setting(name);
    if (!text) return UCS_ERR_NO_ELEM;
    if (text->size() >= size) return UCS_ERR_BUFFER_TOO_SMALL;
    value[text->copy(value, size)] = '\0';
    return UCS_OK;
  });
}

ucs_status_t ucg_rules_pack(void** packed, size_t* bytes) {
  return guarded([&] {
    const std::vector<std::uint8_t> rules =
        ucg::pack_rules(ucg::read_setting("RULES").value_or(""));
    *bytes = rules.size();
    *packed = rules.empty() ? nullptr : std::malloc(rules.size());
    if (*packed == nullptr) return rules.empty() ? UCS_OK : UCS_ERR_NO_MEMORY;
    std::ranges::copy(rules, static_cast<std::uint8_t*>(*packed));
    return UCS_OK;
  });
}

ucs_status_t ucg_context_create(const ucg_context_params_t* params, ucg_context_h* context) {
  return guarded([&] {
    auto created = std::make_unique<Context>(params != nullptr ? *params : ucg_context_params_t{});
    *context = reinterpret_cast<ucg_context_h>(created.release());
  });
}

void ucg_context_destroy(ucg_context_h context) {
  const std::unique_ptr<Context> owned(&object(context));
  locked(*owned, [&] { owned->close(); });
}

void ucg_context_write_report(ucg_context_h context) {
  Context& self = object(context);
  if (const std::unique_lock lock(self, std::try_to_lock); lock && self.report() != nullptr)
    guarded([&] { self.report()->write(false); });
}

void ucg_context_allow_threads(ucg_context_h context) { object(context).allow_threads(); }

unsigned ucg_context_progress(ucg_context_h context) {
  Context& self = object(context);
  if (!self.is_due_for_progress()) return 0;
  // Whoever holds the lock will make progress, and the caller may hold a lock of the host's.
  if (const std::unique_lock lock(self, std::try_to_lock); lock) guarded([&] { self.progress(); });
  return self.unfinished();
}

unsigned ucg_context_unfinished(ucg_context_h context) { return object(context).unfinished(); }

ucs_status_t ucg_context_get_efd(ucg_context_h context, int* descriptor) {
  return locked(object(context), [&] { *descriptor = object(context).event_descriptor(); });
}

int ucg_context_has_device_memory(ucg_context_h context) {
  const ucg::Worker* worker = worker_of(object(context));
  return worker != nullptr && worker->knows_device_memory();
}

int ucg_context_is_device_memory(ucg_context_h context, const void* address, size_t bytes) {
  const ucg::Worker* worker = worker_of(object(context));
  const std::lock_guard lock(object(context));
  return worker != nullptr && worker->is_device_memory(address, bytes);
}

void ucg_context_record_host_call(ucg_context_h context, const char* collective, uint32_t ranks,
                                  uint64_t bytes, const char* why) {
  ucg::Report* report = object(context).report();
  if (report == nullptr) return;
  locked(object(context), [&] {
    ucg::Stats& row = report->row({.collective = collective,
                                   .ranks = ranks,
                                   .algorithm = "host",
                                   .chosen_by = "caller",
                                   .why = why != nullptr ? why : ""});
    object(context).count_host_call({.sample = {.bytes = bytes}, .row = &row});
  });
}

int ucg_context_time_host_call(ucg_context_h context, int (*call)(void*), void* arg) {
  return object(context).time_host_call(call, arg);
}

ucs_status_t ucg_group_create(ucg_context_h context, const ucg_group_params_t* params,
                              ucg_group_h* group) {
  return locked(object(context), [&] {
    *group = reinterpret_cast<ucg_group_h>(&object(context).create_group(*params));
  });
}

void ucg_group_destroy(ucg_group_h group) {
  Context& context = object(group).context();
  locked(context, [&] { context.release(object(group)); });
}

void ucg_group_abort(ucg_group_h group) {
  Context& context = object(group).context();
  locked(context, [&] { context.abort(object(group)); });
}

ucs_status_t ucg_group_set_algorithm(ucg_group_h group, ucg_collective_t collective,
                                     const char* algorithm) {
  return locked(object(group).context(), [&] {
    if (!exists(collective)) throw ucg::Error(UCS_ERR_INVALID_PARAM, "there is no such collective");
    const bool known = object(group).set_hint(static_cast<ucg::Collective>(collective), algorithm);
    return known ? UCS_OK : UCS_ERR_NO_ELEM;
  });
}

ucs_status_t ucg_group_set_neighbors(ucg_group_h group, const ucg_edge_t* incoming,
                                     size_t incoming_count, const ucg_edge_t* outgoing,
                                     size_t outgoing_count) {
  const auto copy = [](std::span<const ucg_edge_t> given) {
    std::vector<ucg::Edge> edges;
    edges.reserve(given.size());
    for (const auto [rank, block] : given) edges.push_back({rank, block});
    return edges;
  };
  return locked(object(group).context(), [&] {
    object(group).set_neighbors(
        {copy({incoming, incoming_count}), copy({outgoing, outgoing_count})});
  });
}

ucs_status_t ucg_group_agree(ucg_group_h group, uint64_t* flags) {
  Context& context = object(group).context();
  return locked(context, [&] { return context.agree(object(group), flags, 1, UCG_OP_BOR); });
}

ucs_status_t ucg_group_summarize(ucg_group_h group) {
  Context& context = object(group).context();
  return locked(context, [&] { return context.summarize(object(group)); });
}

const char* ucg_group_last_algorithm(ucg_group_h group) { return object(group).last_algorithm; }

ucs_status_t ucg_collective_run(ucg_group_h group, const ucg_collective_params_t* params) {
  Context& context = object(group).context();
  return locked(context, [&] {
    if (is_on_device(*params)) [[unlikely]]
      return context.run_on_device(object(group), *params);
    return Context::run(object(group), *params);
  });
}

ucs_status_t ucg_collective_start(ucg_group_h group, const ucg_collective_params_t* params,
                                  ucg_request_h* request) {
  Context& context = object(group).context();
  if (is_on_device(*params)) return UCG_ERR_HOST;
  return locked(context, [&] { return Context::start(object(group), *params, *request); });
}

ucs_status_t ucg_collective_init(ucg_group_h group, const ucg_collective_params_t* params,
                                 ucg_request_h* request) {
  Context& context = object(group).context();
  if (is_on_device(*params)) return UCG_ERR_HOST;
  return locked(context, [&] {
    Request* made = context.make_persistent(object(group), *params);
    if (made == nullptr) return UCG_ERR_HOST;
    *request = reinterpret_cast<ucg_request_h>(made);
    return UCS_OK;
  });
}

ucs_status_t ucg_collective_skip(ucg_group_h group, ucg_form_t form, ucs_status_t reason) {
  Context& context = object(group).context();
  return locked(context, [&] {
    if (static_cast<unsigned>(form) > UCG_FORM_PERSISTENT || reason > UCS_OK)
      throw ucg::Error(UCS_ERR_INVALID_PARAM,
                       "a call is skipped with a form, and UCS_OK or an error");
    return context.skip(object(group), form, reason);
  });
}

ucs_status_t ucg_message_send(ucg_group_h group, const ucg_message_params_t* params,
                              ucg_request_h* request) {
  return start_message(object(group), *params, true, request);
}

ucs_status_t ucg_message_recv(ucg_group_h group, const ucg_message_params_t* params,
                              ucg_request_h* request) {
  return start_message(object(group), *params, false, request);
}

ucs_status_t ucg_request_start(ucg_request_h request) {
  Request& self = object(request);
  Context& context = self.group().context();
  return locked(context, [&] {
    if (!self.persistent() || self.status == UCS_INPROGRESS)
      throw ucg::Error(UCS_ERR_INVALID_PARAM, "only a persistent request at rest can be started");
    self.post();
    context.start(self);
  });
}

ucs_status_t ucg_request_test(ucg_request_h request) {
  Context& context = object(request).group().context();
  return locked(context, [&] {
    if (context.unfinished() > 0) context.progress();
    return object(request).status;
  });
}

ucs_status_t ucg_request_wait(ucg_request_h request) {
  Context& context = object(request).group().context();
  return locked(context, [&] { return context.wait(object(request)); });
}

ucs_status_t ucg_request_wait_for(ucg_request_h request, uint64_t nanoseconds) {
  Context& context = object(request).group().context();
  return locked(context, [&] {
    return context.wait_for(object(request), ucg::Arguments::duration_of(nanoseconds));
  });
}

void ucg_request_free(ucg_request_h request) {
  Context& context = object(request).group().context();
  locked(context, [&] { context.free(object(request)); });
}
