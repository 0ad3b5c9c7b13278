// MPI lets the user free a type or an op that a request still needs, and has no way to take another
// reference. So the host hears of such a free only once the last request has gone.
#pragma once

#include "mpi/abi/mpi.hpp"

namespace ucg::mpi::holds {

void hold_type(MPI_Datatype type);
void hold_op(MPI_Op op);
void release_type(MPI_Datatype type) noexcept;
void release_op(MPI_Op op) noexcept;

}  // namespace ucg::mpi::holds
