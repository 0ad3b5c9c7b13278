#include "mpi/core/translation.hpp"

#include <cstdio>
#include <utility>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi {

Translation::Verdict Translation::read(const MpiCall& call, const Communicator& comm) {
  has_private_counts_ = call.to_neighbors || has_private_counts(call.collective);
  if (call.to_neighbors) {
    read_edges(call, comm);
    return Verdict::ours;
  }
  require(has_valid_root(call, comm.size()), MPI_ERR_ROOT);
  const Shape shape = shape_of(call.collective);
  Role role = role_in(call.collective, call, comm.rank());
  Side send = call.send;
  rank_ = comm.rank();
  outline(call, role, params_);
  bool has_kernel = true;
  if (shape.reduces) {
    has_kernel = read_reduction(call, role);
    send = call.recv;
    send.buffer = call.send.buffer;
  }
  send_.describe(send, role.send, comm);
  recv_.describe(call.recv, role.recv, comm);
  if (!has_kernel) {
    runtime::hand_over(name_of(call.collective), comm.size(), bytes(),
                       "no kernel for this op and type");
    return Verdict::hosts;
  }

  const bool is_source = shape.flow == Shape::broadcasts && call.root == comm.rank();
  recv_is_input_ = role.in_place || is_source;
  output_bytes_ = shape.reduces ? recv_.block_bytes() : recv_.bytes();
  if (is_source || (call.collective == UCG_EXSCAN && comm.rank() == 0)) output_bytes_ = 0;
  if (role.send == Holds::displaced) params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS;
  if (role.recv >= Holds::displaced) params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS;
  return read_own_block(call, role);
}

void Translation::read_edges(const MpiCall& call, const Communicator& comm) {
  const Shape shape = shape_of(call.collective);
  const Neighbors& neighbors = comm.neighbors();
  const auto has_arrays = [](const Side& side, Holds holds, const std::vector<int>& peers) {
    return holds != Holds::displaced || peers.empty() || (side.counts && side.displacements);
  };
  require(has_arrays(call.send, shape.send, neighbors.destinations) &&
              has_arrays(call.recv, shape.recv, neighbors.sources),
          MPI_ERR_ARG);
  outline(call, {shape.send, shape.recv}, params_);
  params_.flags = UCG_COLLECTIVE_FLAG_NEIGHBORS;
  params_.field_mask |=
      UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS | UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS;
  if (shape.send == Holds::one_block)
    send_.describe(call.send, neighbors.destinations.empty() ? Holds::nothing : shape.send, comm);
  else
    send_.describe_edges(call.send, neighbors.destinations);
  recv_.describe_edges(call.recv, neighbors.sources);
  recv_is_input_ = copies_own_block_ = false;
  output_bytes_ = recv_.bytes();
}

Translation::Verdict Translation::read_own_block(const MpiCall& call, const Role& role) {
  copies_own_block_ = false;
  if (role.send == Holds::nothing || role.recv == Holds::nothing ||
      send_.block_bytes() == recv_.block_bytes())
    return Verdict::ours;
  if (call.collective == UCG_ALLGATHERV) {
    complain_of_own_block();
    throw MpiError(MPI_ERR_TRUNCATE);
  }
  if (shape_of(call.collective).flow == Shape::unrooted)
    return has_private_counts_ ? Verdict::ours : Verdict::hosts_if_all;
  // The other ranks' blocks go their way, whatever becomes of the root's.
  copies_own_block_ = true;
  params_.flags |= UCG_COLLECTIVE_FLAG_IN_PLACE;
  return Verdict::ours;
}

void Translation::complain_of_own_block() const {
  std::fprintf(stderr, "UCG: %s: rank %d sends itself %zu bytes, but expects %zu\n",
               name_of(params_.collective), rank_, send_.block_bytes(), recv_.block_bytes());
}

// Returns false if the engine has no kernel. With a predefined op, all ranks have this type.
bool Translation::read_reduction(const MpiCall& call, Role& role) {
  reduced_type_ = find_datatype(call.recv.type);
  require(is_reduction_op(call.op), MPI_ERR_OP);
  require(reduced_type_ != nullptr && call.recv.type != MPI_DATATYPE_NULL, MPI_ERR_TYPE);
  require(call.collective != UCG_ALLREDUCE || call.recv.buffer != MPI_IN_PLACE, MPI_ERR_BUFFER);
  if (role.send == Holds::one_block && role.recv == Holds::one_block && call.recv.count > 0 &&
      call.send.buffer == call.recv.buffer) {
    require(!host::refuses_alias(call.collective, call.recv.count),
            call.collective == UCG_REDUCE ? host::misplaced_buffer : MPI_ERR_BUFFER);
    role = {Holds::nothing, Holds::one_block, true};
    outline(call, role, params_);
  }
  op_ = call.op;
  params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_OP;
  params_.op = predefined_op(call.op);
  return params_.op == UCG_OP_USER || choose_kernel(*reduced_type_, params_.op);
}

bool Translation::is_empty_everywhere() const {
  return params_.collective != UCG_BARRIER && !has_private_counts_ && send_.bytes() == 0 &&
         recv_.bytes() == 0;
}

const ucg_collective_params_t& Translation::bind(const MpiCall& call, const Communicator& comm,
                                                 Staging staging) {
  // MPI forbids one buffer for both sides, but programs do it, and may on only some ranks.
  const bool is_one_buffer = call.send.buffer == call.recv.buffer && call.send.buffer != MPI_BOTTOM;
  const bool is_overwritten = is_one_buffer && !call.send.displacements && recv_.bytes() > 0;
  const bool may_choose = staging == Staging::if_needed;
  if (may_choose && copies_own_block_) staging = Staging::if_gapped;
  send_.place(may_choose && is_overwritten ? Staging::always : staging);
  recv_.place(staging);
  params_.send_buffer = send_.data();
  params_.recv_buffer = recv_.data();
  params_.send_blocks = send_.blocks();
  params_.recv_blocks = recv_.blocks();
  params_.send_datatype = send_.datatype();
  params_.recv_datatype = recv_.datatype();
  params_.send_datatypes = send_.datatypes();
  params_.recv_datatypes = recv_.datatypes();
  if (params_.send_datatype != nullptr || params_.recv_datatype != nullptr)
    params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_DATATYPES;
  if (params_.send_datatypes != nullptr || params_.recv_datatypes != nullptr)
    params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_BLOCK_DATATYPES;
  params_.count = bytes();
  if (copies_own_block_)
    params_.count =
        (shape_of(call.collective).flow == Shape::to_root ? recv_ : send_).block_bytes();
  params_.received = nullptr;
  if (recv_.is_staged() && has_private_counts_) {
    params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_RECEIVED;
    params_.received = recv_.expect_received();
  }
  if (shape_of(call.collective).reduces) bind_reduction(call, comm);
  return params_;
}

void Translation::bind_reduction(const MpiCall& call, const Communicator& comm) {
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
  Adapter& adapter = runtime::adapter();
  const auto hold_type = [&](const Datatype& type) {
    if (!type.derived || (!held_types_.empty() && held_types_.back() == type.handle)) return;
    adapter.hold_type(type.handle);
    held_types_.push_back(type.handle);
  };
  for (const UserBuffer* buffer : {&send_, &recv_}) {
    if (!buffer->needs_its_types()) continue;
    for (const UserBuffer::Part& part : buffer->parts()) hold_type(*part.type);
  }
  if ((params_.field_mask & UCG_COLLECTIVE_PARAM_FIELD_USER_OP) == 0) return;
  hold_type(*reduced_type_);
  adapter.hold_op(op_);
  holds_op_ = true;
}

void Translation::release() noexcept {
  for (MPI_Datatype type : held_types_) runtime::adapter().release_type(type);
  held_types_.clear();
  if (std::exchange(holds_op_, false)) runtime::adapter().release_op(op_);
}

void Translation::before() const {
  send_.pack();
  if (recv_is_input_) recv_.pack();
}

void Translation::after() {
  check(user_op_.take_error());
  if (copies_own_block_ && !copy_own_block()) {
    complain_of_own_block();
    throw MpiError(MPI_ERR_TRUNCATE);
  }
  if (params_.received != nullptr)
    recv_.unpack_received();
  else
    recv_.unpack(output_bytes_);
}

// Returns false unless the block may be shorter than expected, and is.
bool Translation::copy_own_block() {
  const size_t bytes = send_.block_bytes();
  if (!has_private_counts_ || bytes > recv_.block_bytes()) return false;
  std::copy_n(send_.block_of(rank_), bytes, recv_.block_of(rank_));
  if (params_.received != nullptr)
    params_.received[params_.collective == UCG_GATHERV ? rank_ : 0] = bytes;
  return true;
}

size_t Translation::memory() const {
  return send_.memory() + recv_.memory() + user_op_.memory() + shares_.capacity() * sizeof(size_t);
}

}  // namespace ucg::mpi
