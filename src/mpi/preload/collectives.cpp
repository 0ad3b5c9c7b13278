// The preloaded collectives: every one in each form, with int and with large counts.
#include "mpi/core/blocking.hpp"
#include "mpi/preload/communicators.hpp"
#include "mpi/preload/interpose.hpp"
#include "mpi/preload/requests.hpp"

using namespace ucg::mpi;

namespace {

// Returns an MPI error code, or to_host.
template <class Describe>
[[gnu::always_inline]] inline int serve(Form form, const Describe& describe, MPI_Comm handle,
                                        MPI_Request* request) {
  Communicator* comm = communicators::find(handle);
  if (comm == nullptr) return to_host;
  return form == Form::blocking ? run_blocking(*comm, describe)
                                : post(*comm, describe(), form, request);
}

}  // namespace

#define UCG_FUNCTION(name, parameters, arguments, form, request, signature, id)      \
  UCG_INTERPOSE(name) parameters {                                                   \
    const int code = serve(Form::form, UCG_CALL(id, signature), comm, request);      \
    if (code != to_host) return raise(comm, code);                                   \
    const auto on_host = [=] { return PMPI_##name arguments; };                      \
    return Form::form == Form::blocking ? runtime::run_on_host(on_host) : on_host(); \
  }
UCG_INT_COLLECTIVES
#ifndef UCG_ABI_OPENMPI
UCG_LARGE_COLLECTIVES
#endif
