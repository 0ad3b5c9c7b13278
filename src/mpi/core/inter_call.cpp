#include "mpi/core/inter_call.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "mpi/core/arguments.hpp"
#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/libucg.hpp"

namespace ucg::mpi {
namespace {

bool is_set_to_host(ucg_collective_t collective) {
  static const auto answers = [] {
    std::array<bool, UCG_COLLECTIVE_LAST> all{};
    for (size_t index = 0; index < all.size(); ++index) {
      std::string name = name_of(static_cast<ucg_collective_t>(index));
      for (char& letter : name)
        letter = letter == '_' ? letter : static_cast<char>(letter - 'a' + 'A');
      all[index] = libucg.setting((name + "_ALGORITHM").c_str()) == "host";
    }
    return all;
  }();
  return answers[collective];
}

// A wrong side is not.
bool is_empty(const Side& side) {
  const Datatype* type = find_datatype(side.type);
  return !side.counts && type != nullptr && side.count >= 0 && side.count * type->size == 0;
}

// Room for so many items, as the user would lay them out.
Side laid_out(Storage& storage, MPI_Count count, MPI_Datatype handle) {
  const Datatype* type = find_datatype(handle);
  if (type == nullptr || count <= 0) return {nullptr, count, handle};
  const MPI_Count reach = (count - 1) * type->extent;
  const MPI_Count lowest = type->true_lb + std::min<MPI_Count>(reach, 0);
  const MPI_Count lead = lowest & (MPI_Count{Storage::alignment} - 1);
  std::byte* memory = storage.reserve(lead + std::abs(reach) + type->true_extent + 1);
  return {displaced(memory, lead - lowest), count, handle};
}

}  // namespace

void InterCall::Blocks::reset(int members) {
  counts_.assign(members, 0);
  displacements_.assign(members, 0);
  types_.assign(members, MPI_BYTE);
}

void InterCall::Blocks::take(const Side& side, bool is_per_rank, int first, int count) {
  for (int block = 0; block < count; ++block) {
    counts_[first + block] = side.counts ? side.counts[block] : side.count;
    if (is_per_rank)
      displacements_[first + block] =
          side.displacements ? side.displacements[block] : block * side.count;
    if (side.types != nullptr) types_[first + block] = side.types[block];
  }
}

Side InterCall::Blocks::side(const Side& users) const {
  return {.buffer = users.buffer,
          .type = users.type,
          .counts = counts_.data(),
          .displacements = displacements_.data(),
          .types = users.types != nullptr ? types_.data() : nullptr};
}

const char* InterCall::reason_for_host(const MpiCall& call) {
  if (call.to_neighbors || call.collective == UCG_SCAN || call.collective == UCG_EXSCAN)
    return "an intercommunicator has no such collective";
  if (is_set_to_host(call.collective)) return "a variable chooses it";
  if (!shape_of(call.collective).reduces) return nullptr;
  const Datatype* type = find_datatype(call.recv.type);
  ucg_op_t op = predefined_op(call.op);
  const bool lacks_kernel = type != nullptr && op != UCG_OP_USER && !choose_kernel(*type, op);
  return lacks_kernel ? "no kernel for this op and type" : nullptr;
}

std::span<const InterCall::Stage> InterCall::plan(Bridge& bridge, const MpiCall& call) {
  stages_.clear();
  const Shape shape = shape_of(call.collective);
  if (shape.flow != Shape::unrooted) {
    if (call.root == MPI_PROC_NULL) return {};
    require(call.root == MPI_ROOT || (call.root >= 0 && call.root < bridge.remote_size()),
            MPI_ERR_ROOT);
    shape.reduces ? plan_reduce(bridge, call) : plan_rooted(bridge, call);
  } else if (call.collective == UCG_BARRIER) {
    stages_.push_back({&bridge.both(), call});
  } else {
    shape.reduces ? plan_reduction_for_all(bridge, call) : plan_exchange(bridge, call);
  }
  return stages_;
}

// The root has no block of its own. Open MPI spares ranks a call with no data, so all skip that.
void InterCall::plan_rooted(Bridge& bridge, const MpiCall& call) {
  const Shape shape = shape_of(call.collective);
  const bool is_root = call.root == MPI_ROOT;
  const bool sends = shape.flow != Shape::broadcasts && is_root == (shape.flow == Shape::from_root);
  if (shape.is_regular() && is_empty(sends ? call.send : call.recv)) return;

  MpiCall stage = call;
  stage.root = 0;
  if (shape.flow != Shape::broadcasts)
    stage.collective = shape.flow == Shape::to_root ? UCG_GATHERV : UCG_SCATTERV;
  if (shape.flow != Shape::broadcasts && is_root) {
    Side& all = sends ? stage.send : stage.recv;
    send_.reset(1 + bridge.remote_size());
    send_.take(all, true, 1, bridge.remote_size());
    all = send_.side(all);
    (sends ? stage.recv : stage.send) = {MPI_IN_PLACE};
  }
  stages_.push_back({&bridge.root_and_other_side(call.root), stage});
}

// An Alltoall of both sides, in which a rank has nothing for its own.
void InterCall::plan_exchange(Bridge& bridge, const MpiCall& call) {
  const Shape shape = shape_of(call.collective);
  require(call.send.buffer != MPI_IN_PLACE, host::misplaced_buffer);
  if (shape.is_regular() && is_empty(call.send) && is_empty(call.recv)) return;
  const int first = bridge.comes_first() ? bridge.local_size() : 0;
  for (Blocks* blocks : {&send_, &recv_}) blocks->reset(bridge.local_size() + bridge.remote_size());
  send_.take(call.send, shape.send != Holds::one_block, first, bridge.remote_size());
  recv_.take(call.recv, true, first, bridge.remote_size());
  stages_.push_back({&bridge.both(),
                     {call.collective == UCG_ALLTOALLW ? UCG_ALLTOALLW : UCG_ALLTOALLV,
                      send_.side(call.send), recv_.side(call.recv)}});
}

// Returns where the result is, on rank 0.
Side InterCall::reduce_on_own_side(Bridge& bridge, const MpiCall& call, MPI_Count count) {
  require(call.send.buffer != MPI_IN_PLACE, host::misplaced_buffer);
  const Side result = bridge.rank() == 0 ? laid_out(own_result_, count, call.recv.type)
                                         : Side{nullptr, count, call.recv.type};
  stages_.push_back({&bridge.local(), {UCG_REDUCE, {call.send.buffer}, result, call.op}});
  return result;
}

void InterCall::plan_reduce(Bridge& bridge, const MpiCall& call) {
  if (is_empty(call.recv)) return;
  const bool is_root = call.root == MPI_ROOT;
  const Side result = is_root ? call.recv : reduce_on_own_side(bridge, call, call.recv.count);
  if (is_root || bridge.rank() == 0)
    stages_.push_back({&bridge.root_and_other_leader(call.root),
                       {.collective = UCG_BCAST, .recv = result, .root = 1}});
}

// Each side reduces, the leaders swap the results, and each hands on what it has got.
void InterCall::plan_reduction_for_all(Bridge& bridge, const MpiCall& call) {
  const bool scatters = call.collective != UCG_ALLREDUCE;
  const int shares = scatters ? bridge.local_size() : 1;
  std::vector<MPI_Count> starts(shares + 1);
  for (int share = 0; share < shares; ++share)
    starts[share + 1] =
        starts[share] + (call.recv.counts ? call.recv.counts[share] : call.recv.count);
  const MPI_Count count = starts.back();
  if (is_empty({.count = count, .type = call.recv.type})) return;

  const Side own = reduce_on_own_side(bridge, call, count);
  Side others = call.recv;
  if (bridge.rank() == 0) {
    if (scatters) others = laid_out(others_result_, count, call.recv.type);
    const int other = bridge.comes_first() ? 1 : 0;
    for (Blocks* blocks : {&send_, &recv_}) {
      blocks->reset(2);
      blocks->take(own, false, other, 1);
    }
    stages_.push_back({&bridge.leaders(), {UCG_ALLTOALLV, send_.side(own), recv_.side(others)}});
  }
  if (!scatters) {
    stages_.push_back({&bridge.local(), {.collective = UCG_BCAST, .recv = call.recv}});
    return;
  }
  shares_.reset(shares);
  shares_.take(
      {.count = call.recv.count, .counts = call.recv.counts, .displacements = starts.data()}, true,
      0, shares);
  const Side share{call.recv.buffer, starts[bridge.rank() + 1] - starts[bridge.rank()],
                   call.recv.type};
  stages_.push_back({&bridge.local(), {UCG_SCATTERV, shares_.side(others), share}});
}

size_t InterCall::memory() const {
  return send_.memory() + recv_.memory() + shares_.memory() + own_result_.capacity() +
         others_result_.capacity();
}

}  // namespace ucg::mpi
