// The component's collectives: every one in each of the three forms.
#include <dlfcn.h>
#include <link.h>

#include <bit>
#include <cstdint>

#include "mpi/core/blocking.hpp"
#include "mpi/mca/attachment.hpp"

using namespace ucg::mpi;

namespace {

// The code of one of MPI's own functions, such as MPI_Iallreduce.
//
// Open MPI also calls its components for ends of its own. MPI_Comm_idup does so from inside the
// progress engine, at a point among the user's calls that differs between ranks, so those calls
// must stay with the host. Only the return address tells them from the user's.
class Binding {
 public:
  explicit Binding(const char* name) {
    void* function = dlsym(RTLD_NEXT, name);
    Dl_info where = {};
    void* symbol = nullptr;
    if (dladdr1(function, &where, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) return;
    begin_ = std::bit_cast<uintptr_t>(function);
    size_ = static_cast<const ElfW(Sym)*>(symbol)->st_size;
  }

  bool contains(void* address) const { return std::bit_cast<uintptr_t>(address) - begin_ < size_; }

 private:
  uintptr_t begin_ = 0;
  uintptr_t size_ = UINTPTR_MAX;
};

// Under another component, such as coll/monitoring, no call comes straight from a binding.
bool is_users(Form form, bool from_binding, ucg_mca_module_h module) {
  return from_binding || (form != Form::nonblocking && !ucg_mca_is_on_top(module));
}

int post(Communicator& comm, const Call& call, Form form, MPI_Request* handle) noexcept {
  Operation::Ptr prepared;
  if (const int code = Operation::prepare(comm, call, form, prepared)) return code;
  MPI_Request request =
      ucg_mca_new_request(comm.handle(), form == Form::persistent, prepared.get());
  if (request == nullptr) return MPI_ERR_NO_MEM;
  const int code = prepared.release()->post(request, [](Operation& operation) {
    ucg_mca_complete(operation.request(), operation.result());
  });
  if (code == MPI_SUCCESS)
    *handle = request;
  else
    ucg_mca_free_request(&request);
  return code;
}

template <class Describe>
[[gnu::always_inline]] inline int serve(Form form, const Describe& describe, MPI_Request* request,
                                        ucg_mca_module_h module) {
  Communicator* comm = ucg_mca_enter(module)->communicator();
  if (comm == nullptr) return MPI_ERR_NO_MEM;
  return form == Form::blocking ? run_blocking(*comm, describe)
                                : post(*comm, describe(), form, request);
}

int count_neighbor_call(const char* name, MPI_Comm comm) {
  int size = 0;
  PMPI_Comm_size(comm, &size);
  return runtime::hand_over(name, size, 0, "neighbourhood collective");
}

}  // namespace

int ucg_mca_start_operation(void* operation) { return static_cast<Operation*>(operation)->start(); }

void ucg_mca_free_operation(void* operation) {
  const Operation::Ptr owned(static_cast<Operation*>(operation));
}

// The body of an entry point. `attempt` gives an MPI error code, or to_host.
#define ENTRY_BODY(entry, form, binding_name, collective, attempt, ...)                          \
  {                                                                                              \
    static const Binding binding(binding_name);                                                  \
    if (is_users(form, binding.contains(__builtin_return_address(0)), module)) {                 \
      if (const int code = attempt; code != to_host) return code;                                \
    }                                                                                            \
    const auto [function, below] = ucg_mca_fallback(module, static_cast<int>(form), collective); \
    return reinterpret_cast<decltype(&(entry))>(function)(__VA_ARGS__, below);                   \
  }

#define ENTRIES(Name, name, signature, id, ATTEMPT)                                               \
  UCG_MCA_BLOCKING_ENTRY(name, signature)                                                         \
  ENTRY_BODY(ucg_mca_##name, Form::blocking, "PMPI_" #Name, id,                                   \
             ATTEMPT(Form::blocking, name, signature, id, nullptr), signature(UCG_PASS, , ) comm) \
  UCG_MCA_NONBLOCKING_ENTRY(name, signature)                                                      \
  ENTRY_BODY(ucg_mca_i##name, Form::nonblocking, "PMPI_I" #name, id,                              \
             ATTEMPT(Form::nonblocking, name, signature, id, request),                            \
             signature(UCG_PASS, , ) comm, request)                                               \
  UCG_MCA_PERSISTENT_ENTRY(name, signature)                                                       \
  ENTRY_BODY(ucg_mca_##name##_init, Form::persistent, "PMPIX_" #Name "_init", id,                 \
             ATTEMPT(Form::persistent, name, signature, id, request),                             \
             signature(UCG_PASS, , ) comm, info, request)

#define SERVE(form, name, signature, id, request) \
  serve(form, UCG_CALL(id, signature), request, module)
#define COUNT(form, name, signature, id, request) count_neighbor_call(#name, comm)
#define SERVED(Name, name, signature, id) ENTRIES(Name, name, signature, id, SERVE)
#define COUNTED(Name, name, signature, id) ENTRIES(Name, name, signature, id, COUNT)

static_assert(static_cast<int>(Form::nonblocking) == UCG_MCA_NONBLOCKING &&
              static_cast<int>(Form::persistent) == UCG_MCA_PERSISTENT);

UCG_COLLECTIVES(SERVED)
UCG_NEIGHBOR_COLLECTIVES(COUNTED)
