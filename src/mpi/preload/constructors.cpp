// The calls that make a communicator, give it hints, and end it.
#include <memory>

#include "mpi/core/error.hpp"
#include "mpi/preload/communicators.hpp"
#include "mpi/preload/interpose.hpp"

using namespace ucg::mpi;

namespace {

// Where a new communicator's group comes from.
enum class Origin {
  copy,          // The old communicator's, which has the same ranks.
  pending_copy,  // The same, in a call that must not wait.
  part,          // The old communicator's, all of whose ranks make the call.
  allgather      // The members share no count of earlier calls, or no parent.
};

// Before the host's constructor, since that may run the user's callbacks.
Derivation derive(Origin origin, MPI_Comm old) {
  Communicator* comm = origin != Origin::allgather ? communicators::find(old) : nullptr;
  if (comm == nullptr || comm->is_inter()) return {};
  Derivation derivation = comm->derive_child(origin != Origin::part);
#ifdef OPEN_MPI
  // MPI_Comm_idup runs collectives on the old communicator from inside the progress engine, at a
  // point that differs between ranks. An allgather of ours that came later could cross them.
  if (!derivation.parent && origin == Origin::pending_copy) comm->join(Form::nonblocking);
#endif
  return derivation;
}

void adopt(MPI_Comm made, Origin origin, Derivation derivation, MPI_Info info) {
  Communicator* comm = communicators::find(made);
  if (comm == nullptr || comm->is_inter()) return;
  if (!derivation.parent && origin != Origin::pending_copy && comm->size() > 1)
    derivation = {std::make_shared<ParentGroup>(made), 0, true};
  comm->set_derivation(std::move(derivation));
  comm->add_hints(read_info(info, read_variables()));
}

template <class Make>
int construct(Origin origin, MPI_Comm old, MPI_Info info, const MPI_Comm* made, const Make& make) {
  Derivation derivation;
  if (const int code = guarded([&] { derivation = derive(origin, old); })) return raise(old, code);
  if (const int code = make()) return code;
  return raise(*made, guarded([&] { adopt(*made, origin, std::move(derivation), info); }));
}

}  // namespace

UCG_INTERPOSE(Comm_set_info, (MPI_Comm comm, MPI_Info info), (comm, info)) {
  if (const int code = UCG_HOST(PMPI_Comm_set_info)(comm, info)) return code;
  Communicator* ours = communicators::find(comm);
  if (ours == nullptr) return MPI_SUCCESS;
  return raise(comm, guarded([&] { ours->add_hints(read_info(info)); }));
}

UCG_INTERPOSE(Comm_free, (MPI_Comm * comm), (comm)) {
  const communicators::CommFreeGuard free_guard(comm);
  return UCG_HOST(PMPI_Comm_free)(comm);
}

UCG_INTERPOSE(Comm_disconnect, (MPI_Comm * comm), (comm)) {
  const communicators::CommFreeGuard free_guard(comm);
  return UCG_HOST(PMPI_Comm_disconnect)(comm);
}

#define CONSTRUCTOR(name, origin, old, info, parameters, arguments)    \
  UCG_INTERPOSE(name, parameters, arguments) {                         \
    return construct(Origin::origin, old, info, made,                  \
                     [&] { return UCG_HOST(PMPI_##name) arguments; }); \
  }

// clang-format off
CONSTRUCTOR(Comm_dup, copy, comm, MPI_INFO_NULL, (MPI_Comm comm, MPI_Comm* made), (comm, made))
CONSTRUCTOR(Comm_dup_with_info, copy, comm, info, (MPI_Comm comm, MPI_Info info, MPI_Comm* made),
            (comm, info, made))
CONSTRUCTOR(Comm_idup, pending_copy, comm, MPI_INFO_NULL,
            (MPI_Comm comm, MPI_Comm* made, MPI_Request* request), (comm, made, request))
CONSTRUCTOR(Comm_split, part, comm, MPI_INFO_NULL,
            (MPI_Comm comm, int color, int key, MPI_Comm* made), (comm, color, key, made))
CONSTRUCTOR(Comm_split_type, part, comm, info,
            (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made),
            (comm, kind, key, info, made))
CONSTRUCTOR(Comm_create, part, comm, MPI_INFO_NULL,
            (MPI_Comm comm, MPI_Group group, MPI_Comm* made), (comm, group, made))
CONSTRUCTOR(Cart_create, part, comm, MPI_INFO_NULL,
            (MPI_Comm comm, int n, const int* sizes, const int* periods, int reorder, MPI_Comm* made),
            (comm, n, sizes, periods, reorder, made))
CONSTRUCTOR(Cart_sub, part, comm, MPI_INFO_NULL, (MPI_Comm comm, const int* kept, MPI_Comm* made),
            (comm, kept, made))
CONSTRUCTOR(Graph_create, part, comm, MPI_INFO_NULL,
            (MPI_Comm comm, int n, const int* index, const int* edges, int reorder, MPI_Comm* made),
            (comm, n, index, edges, reorder, made))
CONSTRUCTOR(Dist_graph_create, part, comm, info,
            (MPI_Comm comm, int n, const int* sources, const int* degrees, const int* targets,
             const int* weights, MPI_Info info, int reorder, MPI_Comm* made),
            (comm, n, sources, degrees, targets, weights, info, reorder, made))
CONSTRUCTOR(Dist_graph_create_adjacent, part, comm, info,
            (MPI_Comm comm, int in, const int* sources, const int* in_weights, int out,
             const int* targets, const int* out_weights, MPI_Info info, int reorder, MPI_Comm* made),
            (comm, in, sources, in_weights, out, targets, out_weights, info, reorder, made))
CONSTRUCTOR(Comm_create_group, allgather, comm, MPI_INFO_NULL,
            (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made), (comm, group, tag, made))
CONSTRUCTOR(Intercomm_merge, allgather, comm, MPI_INFO_NULL,
            (MPI_Comm comm, int high, MPI_Comm* made), (comm, high, made))

#if UCG_HOST_HAS_MPI_4
CONSTRUCTOR(Comm_idup_with_info, pending_copy, comm, info,
            (MPI_Comm comm, MPI_Info info, MPI_Comm* made, MPI_Request* request),
            (comm, info, made, request))
CONSTRUCTOR(Comm_create_from_group, allgather, MPI_COMM_NULL, info,
            (MPI_Group group, const char* tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm* made),
            (group, tag, info, handler, made))
#endif
// clang-format on
