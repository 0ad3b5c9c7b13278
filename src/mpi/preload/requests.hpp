// Non-blocking and persistent collectives as the host's own requests, which mix with any other in
// MPI_Wait and MPI_Test.
#pragma once

#include "mpi/core/communicator.hpp"

namespace ucg::mpi {

// Returns an MPI error code or to_host.
int post(Communicator& comm, const MpiCall& call, Form form, MPI_Request* request) noexcept;

// Where the settings ask for sleep, waits for those of the requests that are collectives, since the
// host's wait would spin.
void sleep_through_collectives(int count, const MPI_Request* requests);

}  // namespace ucg::mpi
