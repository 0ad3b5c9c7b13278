// The calls through which a communicator gets its hints, and those that end it.
#include "mpi/core/error.hpp"
#include "mpi/preload/communicators.hpp"
#include "mpi/preload/interpose.hpp"

using namespace ucg::mpi;

namespace {

void add_hints(MPI_Comm handle, const Hints& hints) {
  if (hints.empty()) return;
  if (Communicator* comm = communicators::find(handle)) comm->add_hints(hints);
}

int hint_new(MPI_Comm handle, MPI_Info info) {
  return raise(handle, guarded([&] { add_hints(handle, read_info(info, read_variables())); }));
}

// Open MPI runs MPI_Comm_idup's own collectives on the parent from inside its progress engine, at a
// point that differs between ranks. Our set-up must not come after it, or the two could cross.
int prepare_parent([[maybe_unused]] MPI_Comm handle) {
#ifdef OPEN_MPI
  Communicator* comm = communicators::find(handle);
  if (comm != nullptr && !comm->is_inter())
    return raise(handle, guarded([&] { comm->join(Form::nonblocking); }));
#endif
  return MPI_SUCCESS;
}

}  // namespace

UCG_INTERPOSE(Comm_set_info, (MPI_Comm comm, MPI_Info info), (comm, info)) {
  if (const int code = UCG_HOST(PMPI_Comm_set_info)(comm, info)) return code;
  return raise(comm, guarded([&] { add_hints(comm, read_info(info)); }));
}

UCG_INTERPOSE(Comm_free, (MPI_Comm * comm), (comm)) {
  const communicators::Farewell farewell(comm);
  return UCG_HOST(PMPI_Comm_free)(comm);
}

UCG_INTERPOSE(Comm_disconnect, (MPI_Comm * comm), (comm)) {
  const communicators::Farewell farewell(comm);
  return UCG_HOST(PMPI_Comm_disconnect)(comm);
}

#define CONSTRUCTOR_AFTER(preparation, name, info, parameters, arguments) \
  UCG_INTERPOSE(name, parameters, arguments) {                            \
    if (const int code = preparation) return code;                        \
    if (const int code = UCG_HOST(PMPI_##name) arguments) return code;    \
    return hint_new(*made, info);                                         \
  }
#define CONSTRUCTOR(...) CONSTRUCTOR_AFTER(MPI_SUCCESS, __VA_ARGS__)

// clang-format off
CONSTRUCTOR(Comm_dup_with_info, info, (MPI_Comm comm, MPI_Info info, MPI_Comm* made),
            (comm, info, made))
CONSTRUCTOR(Comm_split_type, info, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made),
            (comm, kind, key, info, made))
CONSTRUCTOR(Dist_graph_create, info,
            (MPI_Comm comm, int n, const int* sources, const int* degrees, const int* targets,
             const int* weights, MPI_Info info, int reorder, MPI_Comm* made),
            (comm, n, sources, degrees, targets, weights, info, reorder, made))
CONSTRUCTOR(Dist_graph_create_adjacent, info,
            (MPI_Comm comm, int in, const int* sources, const int* in_weights, int out,
             const int* targets, const int* out_weights, MPI_Info info, int reorder, MPI_Comm* made),
            (comm, in, sources, in_weights, out, targets, out_weights, info, reorder, made))

#if UCG_HOST_HAS_MPI_4
CONSTRUCTOR(Comm_create_from_group, info,
            (MPI_Group group, const char* tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm* made),
            (group, tag, info, handler, made))
CONSTRUCTOR_AFTER(prepare_parent(comm), Comm_idup_with_info, info,
                  (MPI_Comm comm, MPI_Info info, MPI_Comm* made, MPI_Request* request),
                  (comm, info, made, request))
#endif

#ifdef OPEN_MPI  // These take no info, but the MCA variables count when they are called.
CONSTRUCTOR_AFTER(prepare_parent(comm), Comm_idup, MPI_INFO_NULL,
                  (MPI_Comm comm, MPI_Comm* made, MPI_Request* request), (comm, made, request))
CONSTRUCTOR(Comm_dup, MPI_INFO_NULL, (MPI_Comm comm, MPI_Comm* made), (comm, made))
CONSTRUCTOR(Comm_split, MPI_INFO_NULL, (MPI_Comm comm, int color, int key, MPI_Comm* made),
            (comm, color, key, made))
CONSTRUCTOR(Comm_create, MPI_INFO_NULL, (MPI_Comm comm, MPI_Group group, MPI_Comm* made),
            (comm, group, made))
CONSTRUCTOR(Comm_create_group, MPI_INFO_NULL,
            (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made), (comm, group, tag, made))
CONSTRUCTOR(Intercomm_merge, MPI_INFO_NULL, (MPI_Comm comm, int high, MPI_Comm* made),
            (comm, high, made))
CONSTRUCTOR(Cart_create, MPI_INFO_NULL,
            (MPI_Comm comm, int n, const int* sizes, const int* periods, int reorder, MPI_Comm* made),
            (comm, n, sizes, periods, reorder, made))
CONSTRUCTOR(Cart_sub, MPI_INFO_NULL, (MPI_Comm comm, const int* kept, MPI_Comm* made),
            (comm, kept, made))
CONSTRUCTOR(Graph_create, MPI_INFO_NULL,
            (MPI_Comm comm, int n, const int* index, const int* edges, int reorder, MPI_Comm* made),
            (comm, n, index, edges, reorder, made))
#endif
// clang-format on
