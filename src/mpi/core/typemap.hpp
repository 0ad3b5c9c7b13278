// Reads a datatype's layout from the host.
#pragma once

#include "mpi/core/datatype.hpp"

namespace ucg::mpi {

// Everything but `element` and `ops`.
Datatype measure(MPI_Datatype handle, bool may_defer = false);

int combiner_of(MPI_Datatype handle);

}  // namespace ucg::mpi
