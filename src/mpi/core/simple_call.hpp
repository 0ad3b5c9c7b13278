// Blocking calls that need no staging and have nothing wrong with them, at a fraction of the cost
// of a Translation: with derived types, a user's op, or a few blocks of their own lengths.
#pragma once

#include "mpi/core/call.hpp"
#include "mpi/core/communicator.hpp"

namespace ucg::mpi {

// Gives any other call to Operation::run. Returns an MPI error code or to_host.
int run_if_simple(Communicator& comm, const MpiCall& call) noexcept;

}  // namespace ucg::mpi
