// How an adapter takes over one of MPI's functions.
#pragma once

#include <memory>
#include <type_traits>

#include "mpi/core/host.hpp"
#include "mpi/core/parent_group.hpp"

namespace ucg::mpi {

// Whether UCG has started in this process, and not yet stopped.
bool is_serving();
// Open MPI 4's component runs the collectives then, and the adapter never starts.
inline bool is_beside_component = false;
// Null in a program that has only Sessions.
std::shared_ptr<const ParentGroup> world_group();

// Gives a failure to the communicator's error handler.
inline int raise(MPI_Comm comm, int code) {
  if (code != MPI_SUCCESS && comm != MPI_COMM_NULL) PMPI_Comm_call_errhandler(comm, code);
  return code;
}

}  // namespace ucg::mpi

// Begins the function that the stub calls in place of the library's. Its parameters come next.
#define UCG_INTERPOSE(name)                                                              \
  extern "C" [[gnu::visibility("default")]] std::remove_pointer_t<decltype(PMPI_##name)> \
      ucg_mpi_##name;                                                                    \
  int ucg_mpi_##name
