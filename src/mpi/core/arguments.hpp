// Which of a call's arguments count on this rank, and what they mean to the engine.
// It is all inline, so that an entry point keeps only the lines for its own collective.
#pragma once

#include <ucg/ucg.h>

#include <algorithm>
#include <array>
#include <functional>

#include "mpi/core/call.hpp"
#include "mpi/core/datatype.hpp"

namespace ucg::mpi {

// What a buffer holds.
enum class Holds {
  nothing,     // it is ignored
  one_block,   // `count` elements
  per_rank,    // `count` elements for each rank
  displaced,   // `counts[i]` elements at `displacements[i]` for each rank
  all_shares,  // `counts[i]` elements for each rank, with no gaps
  own_share,   // `counts[rank]` elements
};

struct Shape {
  Holds send;
  Holds recv;
  enum { unrooted, broadcasts, from_root, to_root } flow = unrooted;
  bool reduces = false;

  constexpr bool is_regular() const { return send <= Holds::per_rank && recv <= Holds::per_rank; }
};

constexpr Shape shape_of(ucg_collective_t collective) {
  using enum Holds;
  switch (collective) {
    case UCG_BCAST: return {nothing, one_block, Shape::broadcasts};
    case UCG_ALLREDUCE:
    case UCG_SCAN:
    case UCG_EXSCAN: return {one_block, one_block, Shape::unrooted, true};
    case UCG_REDUCE: return {one_block, one_block, Shape::to_root, true};
    case UCG_ALLGATHER: return {one_block, per_rank};
    case UCG_ALLGATHERV: return {one_block, displaced};
    case UCG_ALLTOALL: return {per_rank, per_rank};
    case UCG_ALLTOALLV:
    case UCG_ALLTOALLW: return {displaced, displaced};
    case UCG_GATHER: return {one_block, per_rank, Shape::to_root};
    case UCG_GATHERV: return {one_block, displaced, Shape::to_root};
    case UCG_SCATTER: return {per_rank, one_block, Shape::from_root};
    case UCG_SCATTERV: return {displaced, one_block, Shape::from_root};
    case UCG_REDUCE_SCATTER: return {all_shares, own_share, Shape::unrooted, true};
    case UCG_REDUCE_SCATTER_BLOCK: return {per_rank, one_block, Shape::unrooted, true};
    default: return {nothing, nothing};
  }
}

// Whether only the two ends of a message know its size, so that the receiver's is an upper bound.
constexpr bool has_private_counts(ucg_collective_t collective) {
  const Shape shape = shape_of(collective);
  return collective != UCG_ALLGATHERV &&
         (shape.send == Holds::displaced || shape.recv == Holds::displaced);
}

// The shape as one rank sees it.
struct Role {
  Holds send;
  Holds recv;
  bool in_place = false;
};

[[gnu::always_inline]] inline Role role_in(ucg_collective_t collective, const MpiCall& call,
                                           int rank) {
  const Shape shape = shape_of(collective);
  const bool is_leaf = shape.flow != Shape::unrooted && call.root != rank;
  if (shape.flow == Shape::from_root) {
    if (is_leaf) return {Holds::nothing, shape.recv};
    if (call.recv.buffer == MPI_IN_PLACE) return {shape.send, Holds::nothing, true};
    return {shape.send, shape.recv};
  }
  if (shape.flow == Shape::to_root && is_leaf) return {shape.send, Holds::nothing};
  if (call.send.buffer == MPI_IN_PLACE)
    return {Holds::nothing, shape.reduces ? shape.send : shape.recv, true};
  if (collective == UCG_EXSCAN && rank == 0) return {shape.send, Holds::nothing};
  return {shape.send, shape.recv};
}

inline bool has_valid_root(const MpiCall& call, int ranks) {
  return call.root >= 0 && call.root < ranks;
}

inline bool is_reduction_op(MPI_Op op) {
  return op != MPI_Op{} && op != MPI_OP_NULL && op != MPI_REPLACE && op != MPI_NO_OP;
}

// UCG_OP_USER for any other handle.
[[gnu::always_inline]] inline ucg_op_t predefined_op(MPI_Op op) {
  static const std::array<MPI_Op, UCG_OP_USER> handles = {
      MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_LAND,   MPI_LOR,
      MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
  if (op == handles.front()) return UCG_OP_SUM;
  // A user's op usually lies far from these.
  static const auto bounds = std::ranges::minmax(handles);
  if (std::less()(op, bounds.min) || std::less()(bounds.max, op)) return UCG_OP_USER;
  size_t index = 0;
  while (index < handles.size() && handles[index] != op) ++index;
  return static_cast<ucg_op_t>(index);
}

// Returns whether the engine has one. Fortran compilers differ in the value of .true., so a logical
// op becomes the bitwise one, which keeps it.
inline bool choose_kernel(const Datatype& type, ucg_op_t& op) {
  if ((type.ops >> op & 1) != 0) return true;
  if (!type.is_fortran_logical || op < UCG_OP_LAND || op > UCG_OP_LXOR) return false;
  op = static_cast<ucg_op_t>(op - UCG_OP_LAND + UCG_OP_BAND);
  return true;
}

// Sets the parameters that every call has: so far no data, which count as bytes unless reduced.
[[gnu::always_inline]] inline void outline(const MpiCall& call, const Role& role,
                                           ucg_collective_params_t& params) {
  params.field_mask = UCG_COLLECTIVE_PARAM_FIELD_FLAGS | UCG_COLLECTIVE_PARAM_FIELD_ROOT |
                      UCG_COLLECTIVE_PARAM_FIELD_DATA;
  params.collective = call.collective;
  params.root = call.root;
  params.flags = role.in_place ? uint64_t{UCG_COLLECTIVE_FLAG_IN_PLACE} : 0;
  params.send_buffer = params.recv_buffer = nullptr;
  params.count = 0;
  params.type = UCG_TYPE_UINT8;
}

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

}  // namespace ucg::mpi
