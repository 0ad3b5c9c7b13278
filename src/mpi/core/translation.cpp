#include "mpi/core/translation.hpp"

#include <cstdio>
#include <utility>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi {
namespace {

bool is_reduction_op(MPI_Op op) {
  return op != MPI_Op{} && op != MPI_OP_NULL && op != MPI_REPLACE && op != MPI_NO_OP;
}

}  // namespace

bool Translation::read(const Call& call, const Communicator& comm) {
  if (!has_valid_root(call, comm.size())) return false;
  const Shape shape = shape_of(call.collective);
  Role role = role_in(call, comm.rank());
  Side send = call.send;
  outline(call, role, params_);
  if (shape.reduces) {
    if (!read_reduction(call, comm, role)) return false;
    send = call.recv;
    send.buffer = call.send.buffer;
  }
  if (!send_.describe(send, role.send, comm) || !recv_.describe(call.recv, role.recv, comm))
    return false;

  const bool has_both = role.send != Holds::nothing && role.recv != Holds::nothing;
  if (has_both && send_.block_bytes() != recv_.block_bytes()) {
    // In these two every rank sees the mistake, and hosts forgive some forms of it.
    if (call.collective == UCG_ALLGATHER || call.collective == UCG_ALLTOALL) return false;
    std::fprintf(stderr, "UCG: %s: rank %d sends itself %zu bytes, but expects %zu\n",
                 ucg_collective_name(call.collective), comm.rank(), send_.block_bytes(),
                 recv_.block_bytes());
    throw Error(MPI_ERR_TRUNCATE);
  }

  const bool is_source = shape.flow == Shape::broadcasts && call.root == comm.rank();
  recv_is_input_ = role.in_place || is_source;
  output_bytes_ = shape.reduces ? recv_.block_bytes() : recv_.bytes();
  if (is_source || (call.collective == UCG_EXSCAN && comm.rank() == 0)) output_bytes_ = 0;
  if (role.send == Holds::displaced) params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS;
  if (role.recv >= Holds::displaced) params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS;
  return true;
}

bool Translation::read_reduction(const Call& call, const Communicator& comm, Role& role) {
  reduced_type_ = find_datatype(call.recv.type);
  if (reduced_type_ == nullptr || call.recv.type == MPI_DATATYPE_NULL || !is_reduction_op(call.op))
    return false;
  if (role.send == Holds::one_block && role.recv == Holds::one_block && call.recv.count > 0 &&
      call.send.buffer == call.recv.buffer) {
    if (host::refuses_alias(call.collective, call.recv.count)) return false;
    role = {Holds::nothing, Holds::one_block, true};
    outline(call, role, params_);
  }
  op_ = call.op;
  params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_OP;
  params_.op = predefined_op(call.op);
  if (params_.op == UCG_OP_USER || engine_reduces(*reduced_type_, params_.op)) return true;
  // With a predefined op, all ranks have this type.
  runtime::hand_over(ucg_collective_name(call.collective), comm.size(),
                     std::max<MPI_Count>(call.recv.count, 0) * reduced_type_->size,
                     "no kernel for this op and type");
  return false;
}

bool Translation::is_empty_everywhere() const {
  const Shape shape = shape_of(params_.collective);
  const bool sizes_are_shared = params_.collective == UCG_ALLGATHERV ||
                                (shape.send != Holds::displaced && shape.recv != Holds::displaced);
  return params_.collective != UCG_BARRIER && sizes_are_shared && send_.bytes() == 0 &&
         recv_.bytes() == 0;
}

const ucg_collective_params_t& Translation::bind(const Call& call, const Communicator& comm) {
  // MPI forbids one buffer for both sides, but programs do it, and may on only some ranks.
  const bool is_one_buffer = call.send.buffer == call.recv.buffer && call.send.buffer != MPI_BOTTOM;
  send_.place(comm, is_one_buffer && !call.send.displacements && recv_.bytes() > 0);
  recv_.place(comm);
  params_.send_buffer = send_.data();
  params_.recv_buffer = recv_.data();
  params_.send_blocks = send_.blocks();
  params_.recv_blocks = recv_.blocks();
  params_.count = bytes();
  if (shape_of(call.collective).reduces) bind_reduction(call, comm);
  return params_;
}

void Translation::bind_reduction(const Call& call, const Communicator& comm) {
  const Datatype& type = *reduced_type_;
  // The engine has no empty elements, so any number of those is none.
  const MPI_Count element_size = std::max<MPI_Count>(type.size, 1);
  params_.count /= element_size;
  params_.type = type.element;
  if (call.collective == UCG_REDUCE_SCATTER) {
    shares_.resize(comm.size());
    for (int rank = 0; rank < comm.size(); ++rank)
      shares_[rank] = type.size > 0 ? call.recv.counts[rank] : 0;
    params_.recv_blocks = {.counts = shares_.data()};
  }
  if (params_.op != UCG_OP_USER) return;
  const auto all_bytes = static_cast<MPI_Count>(std::max(send_.bytes(), recv_.bytes()));
  params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_TYPE_SIZE | UCG_COLLECTIVE_PARAM_FIELD_USER_OP;
  params_.type = UCG_TYPE_OPAQUE;
  params_.type_size = element_size;
  params_.user_op = user_op_.bind(op_, type, all_bytes / element_size);
}

void Translation::hold() {
  Route& route = runtime::route();
  const auto hold_type = [&](const Datatype& type) {
    if (!type.derived || (!held_types_.empty() && held_types_.back() == type.handle)) return;
    route.hold_type(type.handle);
    held_types_.push_back(type.handle);
  };
  for (const Buffer* buffer : {&send_, &recv_}) {
    if (!buffer->is_staged()) continue;
    for (const Buffer::Piece& piece : buffer->pieces()) hold_type(*piece.type);
  }
  if ((params_.field_mask & UCG_COLLECTIVE_PARAM_FIELD_USER_OP) == 0) return;
  hold_type(*reduced_type_);
  route.hold_op(op_);
  holds_op_ = true;
}

void Translation::release() noexcept {
  for (MPI_Datatype type : held_types_) runtime::route().release_type(type);
  held_types_.clear();
  if (std::exchange(holds_op_, false)) runtime::route().release_op(op_);
}

void Translation::before() const {
  send_.pack();
  if (recv_is_input_) recv_.pack();
}

void Translation::after() {
  check(user_op_.take_error());
  recv_.unpack(output_bytes_);
}

size_t Translation::memory() const {
  return send_.memory() + recv_.memory() + user_op_.memory() + shares_.capacity() * sizeof(size_t);
}

}  // namespace ucg::mpi
