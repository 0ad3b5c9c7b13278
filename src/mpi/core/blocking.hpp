// Blocking calls. The commonest go straight to the engine, and the rest through an Operation.
#pragma once

#include "mpi/core/arguments.hpp"
#include "mpi/core/communicator.hpp"
#include "mpi/core/device.hpp"
#include "mpi/core/device_calls.hpp"
#include "mpi/core/error.hpp"
#include "mpi/core/operation.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi {

// The type of a valid side that has data and needs no staging, if it is predefined.
[[gnu::always_inline]] inline const Datatype* plain_type(const void* buffer, const Side& side) {
  if (buffer == nullptr || buffer == MPI_IN_PLACE || side.count <= 0) return nullptr;
  const Datatype* type = find_predefined(side.type);
  return type != nullptr && type->is_contiguous() && type->size > 0 ? type : nullptr;
}

// Completes `params` and returns true if the call needs only predefined handles and its own
// buffers.
[[gnu::always_inline]] inline bool describe_plain(const MpiCall& call, const Role& role,
                                                  ucg_collective_params_t& params) {
  const bool reduces = shape_of(call.collective).reduces;
  const Side& sent = reduces ? call.recv : call.send;
  const Datatype* type = nullptr;
  if (role.send != Holds::nothing) {
    type = plain_type(call.send.buffer, sent);
    if (type == nullptr) return false;
    params.send_buffer = call.send.buffer;
    params.count = sent.count * type->size;
  }
  if (role.recv != Holds::nothing) {
    type = plain_type(call.recv.buffer, call.recv);
    if (type == nullptr || call.recv.buffer == params.send_buffer) return false;
    const size_t bytes = call.recv.count * type->size;
    if (role.send != Holds::nothing && bytes != params.count) return false;
    params.recv_buffer = const_cast<void*>(call.recv.buffer);
    params.count = bytes;
  }
  if (!reduces || type == nullptr) return true;
  params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_OP;
  params.count = call.recv.count;
  params.type = type->element;
  params.op = predefined_op(call.op);
  return choose_kernel(*type, params.op);
}

// Returns an MPI error code or to_host. Asking `describe` twice keeps its result in registers.
template <class Describe>
[[gnu::always_inline]] inline int run_blocking(Communicator& comm,
                                               const Describe& describe) noexcept {
  const MpiCall& call = describe();
  if (shape_of(call.collective).is_regular() && comm.group() != nullptr &&
      has_valid_root(call, comm.size())) {
    const Role role = role_in(call, comm.rank());
    // Clearing the unread fields would take as long as all the rest.
    ucg_collective_params_t params;
    outline(call, role, params);
    if (describe_plain(call, role, params) &&
        (device::is_ruled_out() || is_short_on_host(describe(), comm, params)))
      return to_mpi(libucg.collective_run(comm.group(), &params));
  }
  return Operation::run(comm, describe());
}

}  // namespace ucg::mpi
