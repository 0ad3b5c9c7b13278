// The calls that make a communicator, give it hints, and end it.
#include <algorithm>
#include <memory>

#include "mpi/core/error.hpp"
#include "mpi/preload/communicators.hpp"
#include "mpi/preload/interpose.hpp"
#include "util/random_id.hpp"

using namespace ucg::mpi;

namespace {

// Where a new communicator's group comes from.
enum class Origin {
  copy,          // The old communicator's, which has the same ranks.
  pending_copy,  // The same, in a call that must not wait.
  part,          // The old communicator's, all of whose ranks make the call.
  allgather,     // The members share no count of earlier calls, or no parent.
  two_sides      // The world's, if it holds both sides of this intercommunicator.
};

// Before the host's constructor, since that may run the user's callbacks.
Derivation derive(Origin origin, MPI_Comm old) {
  Communicator* comm = origin < Origin::allgather ? communicators::find(old) : nullptr;
  if (comm == nullptr) return {};
  Derivation derivation = comm->derive_child(origin != Origin::part);
  // Open MPI's MPI_Comm_idup runs collectives on the old communicator from inside the progress
  // engine, at a point that differs between ranks. An allgather of ours that came later could cross
  // them.
  if (abi == Abi::openmpi && !derivation.parent && origin == Origin::pending_copy &&
      !comm->is_inter())
    comm->join(Form::nonblocking);
  return derivation;
}

// What the other side has given, combined.
uint64_t swap_with_other_side(uint64_t value, MPI_Op op, MPI_Comm inter) {
  uint64_t theirs = 0;
  check(PMPI_Allreduce(&value, &theirs, 1, MPI_UINT64_T, op, inter));
  return theirs;
}

// Another job may not run on UCG, and so cannot even be asked.
Derivation derive_from_world(MPI_Comm inter) {
  const std::shared_ptr<const ParentGroup> world = world_group();
  if (!world || std::ranges::count(runtime::adapter().ranks_in(world->members(), inter),
                                   static_cast<uint32_t>(MPI_UNDEFINED)) > 0)
    return {};
  const uint64_t theirs = swap_with_other_side(ucg::random_id(), MPI_BXOR, inter);
  return {world, theirs ^ swap_with_other_side(theirs, MPI_BOR, inter)};
}

void adopt(const char* name, MPI_Comm made, Origin origin, Derivation derivation, MPI_Info info) {
  Communicator* comm = communicators::find(made);
  if (comm == nullptr) return;
  comm->origin = name;
  if (comm->is_inter()) {
    comm->set_derivation(origin == Origin::two_sides ? derive_from_world(made)
                                                     : std::move(derivation));
    return;
  }
  if (!derivation.parent && origin != Origin::pending_copy && comm->size() > 1)
    derivation = {std::make_shared<ParentGroup>(made), 0, true};
  comm->set_derivation(std::move(derivation));
  comm->add_hints(read_info(info, read_variables()));
}

template <class Make>
int construct(const char* name, Origin origin, MPI_Comm old, MPI_Info info, const MPI_Comm* made,
              const Make& make) {
  Derivation derivation;
  if (const int code = guarded([&] { derivation = derive(origin, old); })) return raise(old, code);
  if (const int code = make()) return code;
  return raise(*made, guarded([&] { adopt(name, *made, origin, std::move(derivation), info); }));
}

}  // namespace

UCG_INTERPOSE(Comm_set_info)(MPI_Comm comm, MPI_Info info) {
  if (const int code = PMPI_Comm_set_info(comm, info)) return code;
  Communicator* ours = communicators::find(comm);
  if (ours == nullptr) return MPI_SUCCESS;
  return raise(comm, guarded([&] { ours->add_hints(read_info(info)); }));
}

UCG_INTERPOSE(Comm_free)(MPI_Comm* comm) {
  const communicators::CommFreeGuard free_guard(comm);
  return PMPI_Comm_free(comm);
}

UCG_INTERPOSE(Comm_disconnect)(MPI_Comm* comm) {
  const communicators::CommFreeGuard free_guard(comm);
  return PMPI_Comm_disconnect(comm);
}

#define UCG_FUNCTION(name, parameters, arguments, origin, old, info) \
  UCG_INTERPOSE(name) parameters {                                   \
    return construct("MPI_" #name, Origin::origin, old, info, made,  \
                     [&] { return PMPI_##name arguments; });         \
  }
UCG_CONSTRUCTORS
