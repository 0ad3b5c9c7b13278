// Long blocking calls in a job with GPUs. Staging would be slower than the host, but a rank knows
// only its own buffers, so the ranks agree before each such call.
#pragma once

#include <ucg/ucg.h>

#include <optional>

#include "mpi/core/communicator.hpp"

namespace ucg::mpi {

class Translation;

// Whether a call that `describe_plain` has accepted needs neither agreement nor staging.
bool is_short_on_host(const MpiCall& call, const Communicator& comm,
                      const ucg_collective_params_t& params) noexcept;

// Collective. Nothing if UCG runs the call as usual. Otherwise an MPI error code, once UCC has run
// it, or to_host.
std::optional<int> route_device_call(const MpiCall& call, Communicator& comm,
                                     Translation& translation);

}  // namespace ucg::mpi
