// How the preloaded library takes over one of MPI's functions.
//
// The work is done under the PMPI_ name, which Fortran bindings and profilers call.
#pragma once

#include <mpi.h>

#include "mpi/core/host.hpp"

namespace ucg::mpi {

// The MPI_ function of a profiler that the program is linked with, and that preloading would
// otherwise hide. Failing that, `ours`.
void* outermost(const char* name, const char* profiling_name, void* ours);

// Gives a failure to the communicator's error handler.
inline int raise(MPI_Comm comm, int code) {
  if (code != MPI_SUCCESS && comm != MPI_COMM_NULL) PMPI_Comm_call_errhandler(comm, code);
  return code;
}

}  // namespace ucg::mpi

// Defines MPI_<name>, and begins the definition of PMPI_<name>. Both lists are in parentheses.
#define UCG_INTERPOSE(name, parameters, arguments)                                               \
  extern "C" [[gnu::visibility("default")]] int MPI_##name parameters {                          \
    static const auto first = reinterpret_cast<decltype(&PMPI_##name)>(                          \
        ucg::mpi::outermost("MPI_" #name, "PMPI_" #name, reinterpret_cast<void*>(PMPI_##name))); \
    return first arguments;                                                                      \
  }                                                                                              \
  extern "C" [[gnu::visibility("default")]] int PMPI_##name parameters
