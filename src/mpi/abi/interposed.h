/* The functions that the preloaded stub takes over.
 *
 * UCG_INTERPOSED_FUNCTIONS gives UCG_FUNCTION(name, (parameters), (arguments), ...) for each, and
 * whoever expands it defines that macro. */
#ifndef UCG_MPI_ABI_INTERPOSED_H
#define UCG_MPI_ABI_INTERPOSED_H

#include "mpi/abi/signatures.h"

/* clang-format off */
/* Each is followed by its form, its request, its signature and its collective. */
#define UCG_THREE_FORMS(Name, name, suffix, C, D, signature, id)                                  \
  UCG_FUNCTION(Name##suffix, (signature(UCG_DECLARE, C, D) MPI_Comm comm),                        \
               (signature(UCG_PASS, , ) comm), blocking, nullptr, signature, id)                  \
  UCG_FUNCTION(I##name##suffix, (signature(UCG_DECLARE, C, D) MPI_Comm comm, MPI_Request* request), \
               (signature(UCG_PASS, , ) comm, request), nonblocking, request, signature, id)      \
  UCG_FUNCTION(Name##_init##suffix,                                                               \
               (signature(UCG_DECLARE, C, D) MPI_Comm comm, MPI_Info info, MPI_Request* request), \
               (signature(UCG_PASS, , ) comm, info, request), persistent, request, signature, id)
#define UCG_INT_FORMS(Name, name, signature, id) \
  UCG_THREE_FORMS(Name, name, , int, int, signature, id)
#define UCG_LARGE_FORMS(Name, name, signature, id) \
  UCG_THREE_FORMS(Name, name, _c, MPI_Count, MPI_Aint, signature, id)

#define UCG_INT_COLLECTIVES UCG_COLLECTIVES(UCG_INT_FORMS) UCG_NEIGHBOR_COLLECTIVES(UCG_INT_FORMS)
#define UCG_LARGE_COLLECTIVES \
  UCG_COLLECTIVES_WITH_COUNTS(UCG_LARGE_FORMS) UCG_NEIGHBOR_COLLECTIVES(UCG_LARGE_FORMS)

/* Each is followed by the origin of its group, the old communicator and the hints. */
#define UCG_CONSTRUCTORS                                                                          \
  UCG_FUNCTION(Comm_dup, (MPI_Comm comm, MPI_Comm* made), (comm, made), copy, comm, MPI_INFO_NULL) \
  UCG_FUNCTION(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm* made),                \
               (comm, info, made), copy, comm, info)                                              \
  UCG_FUNCTION(Comm_idup, (MPI_Comm comm, MPI_Comm* made, MPI_Request* request),                  \
               (comm, made, request), pending_copy, comm, MPI_INFO_NULL)                          \
  UCG_FUNCTION(Comm_idup_with_info,                                                               \
               (MPI_Comm comm, MPI_Info info, MPI_Comm* made, MPI_Request* request),              \
               (comm, info, made, request), pending_copy, comm, info)                             \
  UCG_FUNCTION(Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm* made),                   \
               (comm, color, key, made), part, comm, MPI_INFO_NULL)                               \
  UCG_FUNCTION(Comm_split_type, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made), \
               (comm, kind, key, info, made), part, comm, info)                                   \
  UCG_FUNCTION(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm* made),                     \
               (comm, group, made), part, comm, MPI_INFO_NULL)                                    \
  UCG_FUNCTION(Cart_create, (MPI_Comm comm, int n, const int* sizes, const int* periods,          \
                             int reorder, MPI_Comm* made),                                        \
               (comm, n, sizes, periods, reorder, made), part, comm, MPI_INFO_NULL)               \
  UCG_FUNCTION(Cart_sub, (MPI_Comm comm, const int* kept, MPI_Comm* made),                        \
               (comm, kept, made), part, comm, MPI_INFO_NULL)                                     \
  UCG_FUNCTION(Graph_create, (MPI_Comm comm, int n, const int* index, const int* edges,           \
                              int reorder, MPI_Comm* made),                                       \
               (comm, n, index, edges, reorder, made), part, comm, MPI_INFO_NULL)                 \
  UCG_FUNCTION(Dist_graph_create,                                                                 \
               (MPI_Comm comm, int n, const int* sources, const int* degrees, const int* targets, \
                const int* weights, MPI_Info info, int reorder, MPI_Comm* made),                  \
               (comm, n, sources, degrees, targets, weights, info, reorder, made),                \
               part, comm, info)                                                                  \
  UCG_FUNCTION(Dist_graph_create_adjacent,                                                        \
               (MPI_Comm comm, int in, const int* sources, const int* in_weights, int out,        \
                const int* targets, const int* out_weights, MPI_Info info, int reorder,           \
                MPI_Comm* made),                                                                  \
               (comm, in, sources, in_weights, out, targets, out_weights, info, reorder, made),   \
               part, comm, info)                                                                  \
  UCG_FUNCTION(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made),      \
               (comm, group, tag, made), allgather, comm, MPI_INFO_NULL)                          \
  UCG_FUNCTION(Comm_create_from_group, (MPI_Group group, const char* tag, MPI_Info info,          \
                                        MPI_Errhandler handler, MPI_Comm* made),                  \
               (group, tag, info, handler, made), allgather, MPI_COMM_NULL, info)                 \
  UCG_FUNCTION(Intercomm_create, (MPI_Comm comm, int leader, MPI_Comm peers, int other_leader,    \
                                  int tag, MPI_Comm* made),                                       \
               (comm, leader, peers, other_leader, tag, made), two_sides, comm, MPI_INFO_NULL)    \
  UCG_FUNCTION(Intercomm_create_from_groups,                                                      \
               (MPI_Group group, int leader, MPI_Group others, int other_leader, const char* tag, \
                MPI_Info info, MPI_Errhandler handler, MPI_Comm* made),                           \
               (group, leader, others, other_leader, tag, info, handler, made),                   \
               two_sides, MPI_COMM_NULL, info)                                                    \
  UCG_FUNCTION(Intercomm_merge, (MPI_Comm comm, int high, MPI_Comm* made),                        \
               (comm, high, made), allgather, comm, MPI_INFO_NULL)

#define UCG_OTHER_FUNCTIONS                                                                       \
  UCG_FUNCTION(Init, (int* argc, char*** argv), (argc, argv))                                     \
  UCG_FUNCTION(Init_thread, (int* argc, char*** argv, int required, int* provided),               \
               (argc, argv, required, provided))                                                  \
  UCG_FUNCTION(T_init_thread, (int required, int* provided), (required, provided))                \
  UCG_FUNCTION(Abort, (MPI_Comm comm, int code), (comm, code))                                    \
  UCG_FUNCTION(Finalize, (void), ())                                                              \
  UCG_FUNCTION(Session_init, (MPI_Info info, MPI_Errhandler handler, MPI_Session* session),       \
               (info, handler, session))                                                          \
  UCG_FUNCTION(Session_finalize, (MPI_Session* session), (session))                               \
  UCG_FUNCTION(Comm_set_info, (MPI_Comm comm, MPI_Info info), (comm, info))                       \
  UCG_FUNCTION(Comm_free, (MPI_Comm* comm), (comm))                                               \
  UCG_FUNCTION(Comm_disconnect, (MPI_Comm* comm), (comm))                                         \
  UCG_FUNCTION(Comm_spawn, (const char* command, char** argv, int processes, MPI_Info info,       \
                            int root, MPI_Comm comm, MPI_Comm* children, int* codes),             \
               (command, argv, processes, info, root, comm, children, codes))                     \
  UCG_FUNCTION(Comm_spawn_multiple,                                                               \
               (int count, char** commands, char*** argvs, const int* processes,                  \
                const MPI_Info* infos, int root, MPI_Comm comm, MPI_Comm* children, int* codes),  \
               (count, commands, argvs, processes, infos, root, comm, children, codes))           \
  UCG_FUNCTION(Alloc_mem, (MPI_Aint bytes, MPI_Info info, void* address), (bytes, info, address)) \
  UCG_FUNCTION(Free_mem, (void* address), (address))                                              \
  UCG_FUNCTION(Type_free, (MPI_Datatype* type), (type))                                           \
  UCG_FUNCTION(Op_free, (MPI_Op* op), (op))                                                       \
  UCG_FUNCTION(Start, (MPI_Request* request), (request))                                          \
  UCG_FUNCTION(Startall, (int count, MPI_Request* requests), (count, requests))                   \
  UCG_FUNCTION(Request_free, (MPI_Request* request), (request))

/* Those that return at once, and that a program may call until a request has ended. */
#define UCG_POLLS                                                                                 \
  UCG_FUNCTION(Test, (MPI_Request* request, int* done, MPI_Status* status),                       \
               (request, done, status))                                                           \
  UCG_FUNCTION(Testall, (int count, MPI_Request* requests, int* done, MPI_Status* statuses),      \
               (count, requests, done, statuses))                                                 \
  UCG_FUNCTION(Testany,                                                                           \
               (int count, MPI_Request* requests, int* index, int* done, MPI_Status* status),     \
               (count, requests, index, done, status))                                            \
  UCG_FUNCTION(Testsome,                                                                          \
               (int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses), \
               (count, requests, done, indices, statuses))                                        \
  UCG_FUNCTION(Request_get_status, (MPI_Request request, int* done, MPI_Status* status),          \
               (request, done, status))                                                           \
  UCG_FUNCTION(Request_get_status_all,                                                            \
               (int count, MPI_Request* requests, int* done, MPI_Status* statuses),               \
               (count, requests, done, statuses))                                                 \
  UCG_FUNCTION(Request_get_status_any,                                                            \
               (int count, MPI_Request* requests, int* index, int* done, MPI_Status* status),     \
               (count, requests, index, done, status))                                            \
  UCG_FUNCTION(Request_get_status_some,                                                           \
               (int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses), \
               (count, requests, done, indices, statuses))                                        \
  UCG_FUNCTION(Iprobe, (int from, int tag, MPI_Comm comm, int* found, MPI_Status* status),        \
               (from, tag, comm, found, status))

#define UCG_WAITS                                                                                 \
  UCG_FUNCTION(Wait, (MPI_Request* request, MPI_Status* status), (request, status))               \
  UCG_FUNCTION(Waitall, (int count, MPI_Request* requests, MPI_Status* statuses),                 \
               (count, requests, statuses))                                                       \
  UCG_FUNCTION(Waitany, (int count, MPI_Request* requests, int* index, MPI_Status* status),       \
               (count, requests, index, status))                                                  \
  UCG_FUNCTION(Waitsome,                                                                          \
               (int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses), \
               (count, requests, done, indices, statuses))                                        \
  UCG_FUNCTION(Probe, (int from, int tag, MPI_Comm comm, MPI_Status* status),                     \
               (from, tag, comm, status))                                                         \
  UCG_FUNCTION(Send, (const void* data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm),\
               (data, n, type, to, tag, comm))                                                    \
  UCG_FUNCTION(Ssend,                                                                             \
               (const void* data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm),      \
               (data, n, type, to, tag, comm))                                                    \
  UCG_FUNCTION(Recv, (void* data, int n, MPI_Datatype type, int from, int tag, MPI_Comm comm,     \
                      MPI_Status* status),                                                        \
               (data, n, type, from, tag, comm, status))                                          \
  UCG_FUNCTION(Sendrecv, (const void* data, int n, MPI_Datatype type, int to, int tag,            \
                          void* room, int room_n, MPI_Datatype room_type, int from, int from_tag, \
                          MPI_Comm comm, MPI_Status* status),                                     \
               (data, n, type, to, tag, room, room_n, room_type, from, from_tag, comm, status))

#define UCG_INTERPOSED_FUNCTIONS \
  UCG_INT_COLLECTIVES UCG_LARGE_COLLECTIVES UCG_CONSTRUCTORS UCG_OTHER_FUNCTIONS UCG_POLLS UCG_WAITS
/* clang-format on */

#endif
