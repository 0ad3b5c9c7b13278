#include "mpi/core/simple_call.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "mpi/core/arguments.hpp"
#include "mpi/core/device.hpp"
#include "mpi/core/error.hpp"
#include "mpi/core/libucg.hpp"
#include "mpi/core/operation.hpp"
#include "mpi/core/user_op.hpp"

namespace ucg::mpi {
namespace {

// With more, a Translation's fixed cost is lost in that of the blocks.
constexpr size_t most_blocks = 64;

// One side of a call, for the engine. Each function returns false unless the side is simple.
class SimpleSide {
 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): that could clear the arrays
  SimpleSide() {}

  [[gnu::always_inline]] bool read(const Side& side, Holds holds, const Communicator& comm) {
    if (holds == Holds::nothing) return true;
    if (holds != Holds::displaced)
      return read_row(side, holds == Holds::per_rank ? comm.size() : 1);
    if (!side.counts || !side.displacements || !read_blocks(side, comm.size(), nullptr))
      return false;
    block_bytes = sizes_[comm.rank()];
    return true;
  }

  [[gnu::always_inline]] bool read_row(const Side& side, int count) {
    type = find_datatype(side.type);
    if (side.count < 0 || !is_usable(side)) return false;
    block_bytes = side.count * type->size;
    has_data = block_bytes > 0;
    address = displaced(side.buffer, type->true_lb);
    if (type->is_contiguous(side.count * count)) return true;
    datatype = type->flattened();
    return datatype != nullptr;
  }

  // `peers` is null, or has a rank or MPI_PROC_NULL for each block.
  [[gnu::always_inline]] bool read_blocks(const Side& side, size_t count, const int* peers) {
    if (count > most_blocks || side.buffer == MPI_IN_PLACE) return false;
    address = const_cast<void*>(side.buffer);
    blocks = {sizes_.data(), offsets_.data()};
    if (side.types == nullptr) {
      type = find_datatype(side.type);
      if (peers == nullptr && is_usable(side) && type->is_contiguous())
        return read_plain_blocks(side, count);
    }
    for (size_t block = 0; block < count; ++block) {
      sizes_[block] = 0;
      datatypes_[block] = nullptr;
      if ((peers == nullptr || peers[block] != MPI_PROC_NULL) && !read_block(side, block))
        return false;
    }
    return true;
  }

  void* address = nullptr;
  const Datatype* type = nullptr;
  size_t block_bytes = 0;
  bool has_data = false;
  ucg_blocks_t blocks = {};
  ucg_datatype_h datatype = nullptr;
  const ucg_datatype_h* datatypes = nullptr;

 private:
  [[gnu::always_inline]] bool read_block(const Side& side, size_t block) {
    const MPI_Count items = side.counts ? side.counts[block] : side.count;
    if (side.types != nullptr) {
      if (items == 0) return true;  // Its type may be anything.
      type = find_datatype(side.types[block]);
    }
    if (items < 0 || !is_usable(side)) return false;
    const int64_t start =
        side.displacements ? side.displacements[block] : static_cast<int64_t>(block) * items;
    sizes_[block] = items * type->size;
    offsets_[block] = (start * (side.types != nullptr ? 1 : type->extent)) + type->true_lb;
    has_data |= items > 0;
    if (type->is_contiguous(items)) return true;
    datatypes_[block] = type->flattened();
    datatypes = datatypes_.data();
    return datatypes_[block] != nullptr;
  }

  bool read_plain_blocks(const Side& side, size_t count) {
    const Integers counts = side.counts;
    const Integers displacements = side.displacements;
    const MPI_Count size = type->size;
    MPI_Count bits = 0;
    for (size_t block = 0; block < count; ++block) {
      bits |= counts[block];
      sizes_[block] = counts[block] * size;
      offsets_[block] = displacements[block] * size;
    }
    address = displaced(address, type->true_lb);
    has_data = bits > 0;
    return bits >= 0;
  }

  bool is_usable(const Side& side) const {
    return type != nullptr && type->size > 0 && side.buffer != nullptr &&
           side.buffer != MPI_IN_PLACE;
  }

  std::array<size_t, most_blocks> sizes_;
  std::array<ptrdiff_t, most_blocks> offsets_;
  std::array<ucg_datatype_h, most_blocks> datatypes_;
};

[[gnu::always_inline]] inline void bind(const SimpleSide& send, const SimpleSide& recv,
                                        ucg_collective_params_t& params) {
  params.field_mask |=
      UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS | UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS;
  params.send_buffer = send.address;
  params.recv_buffer = recv.address;
  params.count = std::max(send.block_bytes, recv.block_bytes);
  params.send_blocks = send.blocks;
  params.recv_blocks = recv.blocks;
  params.send_datatype = send.datatype;
  params.recv_datatype = recv.datatype;
  params.send_datatypes = send.datatypes;
  params.recv_datatypes = recv.datatypes;
  if (send.datatype != nullptr || recv.datatype != nullptr)
    params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_DATATYPES;
  if (send.datatypes != nullptr || recv.datatypes != nullptr)
    params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_BLOCK_DATATYPES;
}

std::optional<int> run_reduction(Communicator& comm, const MpiCall& call, const Datatype& type,
                                 ucg_collective_params_t& params) {
  params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_OP;
  params.count = call.recv.count;
  params.type = type.element;
  params.op = predefined_op(call.op);
  if (params.op != UCG_OP_USER) {
    if (!choose_kernel(type, params.op)) return std::nullopt;
    return to_mpi(libucg.collective_run(comm.group(), &params));
  }
  if (!is_reduction_op(call.op)) return std::nullopt;
  UserOp op;
  params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_TYPE_SIZE | UCG_COLLECTIVE_PARAM_FIELD_USER_OP;
  params.type = UCG_TYPE_OPAQUE;
  params.type_size = type.size;
  params.user_op = op.bind(call.op, type, call.recv.count);
  const int code = to_mpi(libucg.collective_run(comm.group(), &params));
  return code != MPI_SUCCESS ? code : op.take_error();
}

// These return nothing, or throw, before the engine has seen the call.
template <ucg_collective_t collective>
std::optional<int> run_as(Communicator& comm, const MpiCall& call) {
  constexpr Shape shape = shape_of(collective);
  if (collective == UCG_REDUCE_SCATTER || comm.group() == nullptr ||
      !has_valid_root(call, comm.size()))
    return std::nullopt;
  const Role role = role_in(collective, call, comm.rank());
  SimpleSide send;
  SimpleSide recv;
  if (!send.read(
          shape.reduces ? Side{call.send.buffer, call.recv.count, call.recv.type} : call.send,
          role.send, comm) ||
      !recv.read(call.recv, role.recv, comm))
    return std::nullopt;
  if (role.send != Holds::nothing && role.recv != Holds::nothing &&
      (send.block_bytes != recv.block_bytes || call.send.buffer == call.recv.buffer))
    return std::nullopt;
  if (!has_private_counts(collective) && !send.has_data && !recv.has_data) return std::nullopt;

  ucg_collective_params_t params;
  outline(call, role, params);
  bind(send, recv, params);
  if (shape.reduces)
    return run_reduction(comm, call, *(send.type != nullptr ? send.type : recv.type), params);
  return to_mpi(libucg.collective_run(comm.group(), &params));
}

std::optional<int> run_on_edges(Communicator& comm, const MpiCall& call) {
  const Shape shape = shape_of(call.collective);
  const auto read = [](SimpleSide& into, const Side& side, Holds holds,
                       const std::vector<int>& peers) {
    if (holds == Holds::one_block) return into.read_row(side, 1);
    return (holds == Holds::per_rank || (side.counts && side.displacements)) &&
           into.read_blocks(side, peers.size(), peers.data());
  };
  const Communicator* neighborhood = comm.neighborhood();
  SimpleSide send;
  SimpleSide recv;
  if (neighborhood == nullptr || call.send.buffer == call.recv.buffer ||
      !read(send, call.send, shape.send, neighborhood->neighbors().destinations) ||
      !read(recv, call.recv, shape.recv, neighborhood->neighbors().sources))
    return std::nullopt;
  ucg_collective_params_t params;
  outline(call, {shape.send, shape.recv}, params);
  params.flags = UCG_COLLECTIVE_FLAG_NEIGHBORS;
  bind(send, recv, params);
  return to_mpi(libucg.collective_run(neighborhood->group(), &params));
}

}  // namespace

int run_if_simple(Communicator& comm, const MpiCall& call) noexcept {
  // A copy for each collective keeps only the lines that it needs.
  static constexpr auto copies = []<size_t... index>(std::index_sequence<index...>) {
    return std::array{&run_as<static_cast<ucg_collective_t>(index)>...};
  }(std::make_index_sequence<UCG_COLLECTIVE_LAST>());
  std::optional<int> code;
  if (device::is_ruled_out())
    guarded(
        [&] { code = (call.to_neighbors ? run_on_edges : copies[call.collective])(comm, call); });
  return code ? *code : Operation::run(comm, call);
}

}  // namespace ucg::mpi
