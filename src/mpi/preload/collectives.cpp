// The preloaded collectives: every one in each form, with int and with large counts.
#include "mpi/core/blocking.hpp"
#include "mpi/core/signatures.h"
#include "mpi/preload/communicators.hpp"
#include "mpi/preload/interpose.hpp"
#include "mpi/preload/requests.hpp"

using namespace ucg::mpi;

namespace {

template <class Describe>
[[gnu::always_inline]] inline int serve(Form form, const Describe& describe, MPI_Comm handle,
                                        MPI_Request* request) {
  Communicator* comm = communicators::find(handle);
  if (comm == nullptr) return to_host;
  return form == Form::blocking ? run_blocking(*comm, describe)
                                : post(*comm, describe(), form, request);
}

int count_neighbor_call(const char* name, MPI_Comm handle) {
  const Communicator* comm = communicators::find(handle);
  if (comm == nullptr) return to_host;
  return runtime::hand_over(name, comm->size(), 0, "neighbourhood collective");
}

}  // namespace

// `attempt` gives an MPI error code, or to_host.
#define ENTRY(name, parameters, arguments, attempt)                          \
  UCG_INTERPOSE(name, parameters, arguments) {                               \
    if (const int code = attempt; code != to_host) return raise(comm, code); \
    return UCG_HOST(PMPI_##name) arguments;                                  \
  }

#define BLOCKING_AND_NOT(Name, name, suffix, C, D, signature, id, ATTEMPT)                     \
  ENTRY(Name##suffix, (signature(UCG_DECLARE, C, D) MPI_Comm comm),                            \
        (signature(UCG_PASS, , ) comm), ATTEMPT(Form::blocking, name, signature, id, nullptr)) \
  ENTRY(I##name##suffix, (signature(UCG_DECLARE, C, D) MPI_Comm comm, MPI_Request * request),  \
        (signature(UCG_PASS, , ) comm, request),                                               \
        ATTEMPT(Form::nonblocking, name, signature, id, request))

#if UCG_HOST_HAS_MPI_4
#define FORMS(Name, name, suffix, C, D, signature, id, ATTEMPT)                             \
  BLOCKING_AND_NOT(Name, name, suffix, C, D, signature, id, ATTEMPT)                        \
  ENTRY(Name##_init##suffix,                                                                \
        (signature(UCG_DECLARE, C, D) MPI_Comm comm, MPI_Info info, MPI_Request * request), \
        (signature(UCG_PASS, , ) comm, info, request),                                      \
        ATTEMPT(Form::persistent, name, signature, id, request))
#else
#define FORMS BLOCKING_AND_NOT
#endif

#define SERVE(form, name, signature, id, request) \
  serve(form, UCG_CALL(id, signature), comm, request)
#define COUNT(form, name, signature, id, request) count_neighbor_call(#name, comm)

#define SERVED(Name, name, signature, id) FORMS(Name, name, , int, int, signature, id, SERVE)
#define COUNTED(Name, name, signature, id) FORMS(Name, name, , int, int, signature, id, COUNT)
UCG_COLLECTIVES(SERVED)
UCG_NEIGHBOR_COLLECTIVES(COUNTED)

#if MPI_VERSION >= 4
#define SERVED_LARGE(Name, name, signature, id) \
  FORMS(Name, name, _c, MPI_Count, MPI_Aint, signature, id, SERVE)
#define COUNTED_LARGE(Name, name, signature, id) \
  FORMS(Name, name, _c, MPI_Count, MPI_Aint, signature, id, COUNT)
UCG_COLLECTIVES_WITH_COUNTS(SERVED_LARGE)
UCG_NEIGHBOR_COLLECTIVES(COUNTED_LARGE)
#endif
