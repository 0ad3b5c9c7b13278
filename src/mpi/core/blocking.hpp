// Blocking calls. The commonest go straight to the engine, and the rest by longer ways.
#pragma once

#include "mpi/core/arguments.hpp"
#include "mpi/core/communicator.hpp"
#include "mpi/core/device.hpp"
#include "mpi/core/device_calls.hpp"
#include "mpi/core/error.hpp"
#include "mpi/core/operation.hpp"
#include "mpi/core/runtime.hpp"
#include "mpi/core/simple_call.hpp"

namespace ucg::mpi {

// Returns an MPI error code or to_host. Asking `describe` twice keeps its result in registers.
template <class Describe>
[[gnu::always_inline]] inline int run_blocking(Communicator& comm,
                                               const Describe& describe) noexcept {
  const MpiCall& call = describe();
  if (shape_of(call.collective).is_regular() && !call.to_neighbors && comm.group() != nullptr &&
      has_valid_root(call, comm.size())) {
    const Role role = role_in(call.collective, call, comm.rank());
    // Clearing the unread fields would take as long as all the rest.
    ucg_collective_params_t params;
    outline(call, role, params);
    if (describe_plain(call, role, params) &&
        (device::is_ruled_out() || is_short_on_host(describe(), comm, params)))
      return to_mpi(libucg.collective_run(comm.group(), &params));
  }
  return run_if_simple(comm, describe());
}

}  // namespace ucg::mpi
