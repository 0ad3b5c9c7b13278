// The component's collectives: every one in each of the three forms.
//
// Open MPI also calls them for ends of its own, as in MPI_Comm_split, MPI_Win_fence and MPI-IO. All
// ranks make those calls in one order with the user's, so UCG runs them too. The two exceptions are
// the steps of the host's own algorithms, and those in constructors.c.
#include <atomic>
#include <utility>

#include "mpi/core/blocking.hpp"
#include "mpi/mca/attachment.hpp"

using namespace ucg::mpi;

namespace {

// Whether this thread is inside a blocking collective of the host's, as all ranks then are.
thread_local bool is_in_host = false;
// Spares the warm path the call that finds a thread's variable.
std::atomic<bool> has_been_in_host = false;

bool may_serve(Form form) {
  return is_serving && (form != Form::blocking ||
                        !has_been_in_host.load(std::memory_order_relaxed) || !is_in_host);
}

template <class Function, class... Arguments>
int run_on_host(Form form, Function function, Arguments... arguments) {
  if (form == Form::blocking) has_been_in_host.store(true, std::memory_order_relaxed);
  const bool was_in_host = std::exchange(is_in_host, is_in_host || form == Form::blocking);
  // The steps of a host's own algorithm are no calls of the report.
  const auto call = [&] { return function(arguments...); };
  const int code = form == Form::blocking && !was_in_host ? runtime::run_on_host(call) : call();
  is_in_host = was_in_host;
  return code;
}

bool is_constructors(const MpiCall& call) {
  return ucg_mca_is_constructors(call.send.buffer) || ucg_mca_is_constructors(call.recv.buffer);
}

void complete(Operation& operation) {
  if (operation.request() != nullptr) ucg_mca_complete(operation.request(), operation.result());
}

// Most short calls end as they start, and then need no request. No other thread may complete one.
int post_before_request(Communicator& comm, Operation::Ptr operation, MPI_Request* handle) {
  if (const int code = operation->post(nullptr, complete)) return code;
  if (!operation->is_running() && operation->result() == MPI_SUCCESS) {
    *handle = ucg_mca_completed_request();
    return MPI_SUCCESS;
  }
  MPI_Request request = ucg_mca_new_request(comm.handle(), false, operation.get());
  if (request == nullptr) return MPI_ERR_NO_MEM;
  Operation& posted = *operation.release();
  posted.set_request(*handle = request);
  if (!posted.is_running()) complete(posted);
  return MPI_SUCCESS;
}

int post(Communicator& comm, const MpiCall& call, Form form, MPI_Request* handle) noexcept {
  Operation::Ptr prepared;
  if (const int code = Operation::prepare(comm, call, form, prepared)) return code;
  if (form == Form::nonblocking && !runtime::has_threads())
    return post_before_request(comm, std::move(prepared), handle);
  MPI_Request request =
      ucg_mca_new_request(comm.handle(), form == Form::persistent, prepared.get());
  if (request == nullptr) return MPI_ERR_NO_MEM;
  const int code = prepared.release()->post(request, complete);
  if (code == MPI_SUCCESS)
    *handle = request;
  else
    ucg_mca_free_request(&request);
  return code;
}

template <class Describe>
[[gnu::always_inline]] inline int serve(Form form, const Describe& describe, MPI_Request* request,
                                        ucg_mca_module_h module) {
  // First, since a constructor's step may run while another thread uses the communicator.
  if (form == Form::nonblocking && is_constructors(describe())) return to_host;
  Communicator* comm = ucg_mca_enter(module)->communicator();
  if (comm == nullptr) return MPI_ERR_NO_MEM;
  return form == Form::blocking ? run_blocking(*comm, describe)
                                : post(*comm, describe(), form, request);
}

}  // namespace

int ucg_mca_start_operation(void* operation) { return static_cast<Operation*>(operation)->start(); }

void ucg_mca_wait_for_operation(void* operation) { static_cast<Operation*>(operation)->wait(); }

bool ucg_mca_has_unfinished() { return runtime::has_unfinished(); }

void ucg_mca_free_operation(void* operation) {
  const Operation::Ptr owned(static_cast<Operation*>(operation));
}

#define ENTRY_BODY(entry, form, collective, signature, request, ...)                              \
  {                                                                                               \
    if (may_serve(form))                                                                          \
      if (const int code = serve(form, UCG_CALL(collective, signature), request, module);         \
          code != to_host)                                                                        \
        return code;                                                                              \
    const auto [function, below] = ucg_mca_fallback(module, static_cast<int>(form), collective);  \
    return run_on_host(form, reinterpret_cast<decltype(&(entry))>(function), __VA_ARGS__, below); \
  }

#define ENTRIES(Name, name, signature, id)                                                         \
  UCG_MCA_BLOCKING_ENTRY(name, signature)                                                          \
  ENTRY_BODY(ucg_mca_##name, Form::blocking, id, signature, nullptr, signature(UCG_PASS, , ) comm) \
  UCG_MCA_NONBLOCKING_ENTRY(name, signature)                                                       \
  ENTRY_BODY(ucg_mca_i##name, Form::nonblocking, id, signature, request,                           \
             signature(UCG_PASS, , ) comm, request)                                                \
  UCG_MCA_PERSISTENT_ENTRY(name, signature)                                                        \
  ENTRY_BODY(ucg_mca_##name##_init, Form::persistent, id, signature, request,                      \
             signature(UCG_PASS, , ) comm, info, request)

static_assert(static_cast<int>(Form::nonblocking) == UCG_MCA_NONBLOCKING &&
              static_cast<int>(Form::persistent) == UCG_MCA_PERSISTENT);

UCG_COLLECTIVES(ENTRIES)
UCG_NEIGHBOR_COLLECTIVES(ENTRIES)
