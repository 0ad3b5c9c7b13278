// The other functions of the MPI library that UCG and its tools call, as UCG_FUNCTION(name,
// (parameters)).
#pragma once

// clang-format off
// UCG leaves a library alone that lacks one of these.
#define UCG_REQUIRED_FUNCTIONS                                                                     \
  UCG_FUNCTION(Cart_shift, (MPI_Comm, int, int, int*, int*))                                       \
  UCG_FUNCTION(Cartdim_get, (MPI_Comm, int*))                                                      \
  UCG_FUNCTION(Comm_call_errhandler, (MPI_Comm, int))                                              \
  UCG_FUNCTION(Comm_create_errhandler, (void (*)(MPI_Comm*, int*, ...), MPI_Errhandler*))          \
  UCG_FUNCTION(Comm_create_keyval, (CopyAttribute<MPI_Comm>*, DeleteAttribute<MPI_Comm>*, int*, void*)) \
  UCG_FUNCTION(Comm_free_keyval, (int*))                                                           \
  UCG_FUNCTION(Comm_get_attr, (MPI_Comm, int, void*, int*))                                        \
  UCG_FUNCTION(Comm_get_name, (MPI_Comm, char*, int*))                                             \
  UCG_FUNCTION(Comm_group, (MPI_Comm, MPI_Group*))                                                 \
  UCG_FUNCTION(Comm_rank, (MPI_Comm, int*))                                                        \
  UCG_FUNCTION(Comm_remote_group, (MPI_Comm, MPI_Group*))                                          \
  UCG_FUNCTION(Comm_set_attr, (MPI_Comm, int, void*))                                              \
  UCG_FUNCTION(Comm_set_errhandler, (MPI_Comm, MPI_Errhandler))                                    \
  UCG_FUNCTION(Comm_size, (MPI_Comm, int*))                                                        \
  UCG_FUNCTION(Comm_test_inter, (MPI_Comm, int*))                                                  \
  UCG_FUNCTION(Dist_graph_neighbors, (MPI_Comm, int, int*, int*, int, int*, int*))                 \
  UCG_FUNCTION(Dist_graph_neighbors_count, (MPI_Comm, int*, int*, int*))                           \
  UCG_FUNCTION(Errhandler_free, (MPI_Errhandler*))                                                 \
  UCG_FUNCTION(Error_string, (int, char*, int*))                                                   \
  UCG_FUNCTION(Finalized, (int*))                                                                  \
  UCG_FUNCTION(Get_library_version, (char*, int*))                                                 \
  UCG_FUNCTION(Graph_neighbors, (MPI_Comm, int, int, int*))                                        \
  UCG_FUNCTION(Graph_neighbors_count, (MPI_Comm, int, int*))                                       \
  UCG_FUNCTION(Grequest_complete, (MPI_Request))                                                   \
  UCG_FUNCTION(Grequest_start, (int (*)(void*, MPI_Status*), int (*)(void*), int (*)(void*, int),  \
                                void*, MPI_Request*))                                              \
  UCG_FUNCTION(Group_free, (MPI_Group*))                                                           \
  UCG_FUNCTION(Group_rank, (MPI_Group, int*))                                                      \
  UCG_FUNCTION(Group_size, (MPI_Group, int*))                                                      \
  UCG_FUNCTION(Group_translate_ranks, (MPI_Group, int, const int*, MPI_Group, int*))               \
  UCG_FUNCTION(Info_delete, (MPI_Info, const char*))                                               \
  UCG_FUNCTION(Info_dup, (MPI_Info, MPI_Info*))                                                    \
  UCG_FUNCTION(Info_free, (MPI_Info*))                                                             \
  UCG_FUNCTION(Info_get, (MPI_Info, const char*, int, char*, int*))                                \
  UCG_FUNCTION(Initialized, (int*))                                                                \
  UCG_FUNCTION(Irecv, (void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))                \
  UCG_FUNCTION(Isend, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))          \
  UCG_FUNCTION(Issend, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))         \
  UCG_FUNCTION(Op_commutative, (MPI_Op, int*))                                                     \
  UCG_FUNCTION(Pack, (const void*, int, MPI_Datatype, void*, int, int*, MPI_Comm))                 \
  UCG_FUNCTION(Query_thread, (int*))                                                               \
  UCG_FUNCTION(Recv_init, (void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))            \
  UCG_FUNCTION(Reduce_local, (const void*, void*, int, MPI_Datatype, MPI_Op))                      \
  UCG_FUNCTION(Status_set_cancelled, (MPI_Status*, int))                                           \
  UCG_FUNCTION(Status_set_elements, (MPI_Status*, MPI_Datatype, int))                              \
  UCG_FUNCTION(Topo_test, (MPI_Comm, int*))                                                        \
  UCG_FUNCTION(Type_commit, (MPI_Datatype*))                                                       \
  UCG_FUNCTION(Type_contiguous, (int, MPI_Datatype, MPI_Datatype*))                                \
  UCG_FUNCTION(Type_create_keyval,                                                                 \
               (CopyAttribute<MPI_Datatype>*, DeleteAttribute<MPI_Datatype>*, int*, void*))        \
  UCG_FUNCTION(Type_create_struct,                                                                 \
               (int, const int*, const MPI_Aint*, const MPI_Datatype*, MPI_Datatype*))             \
  UCG_FUNCTION(Type_get_attr, (MPI_Datatype, int, void*, int*))                                    \
  UCG_FUNCTION(Type_get_contents, (MPI_Datatype, int, int, int, int*, MPI_Aint*, MPI_Datatype*))   \
  UCG_FUNCTION(Type_get_envelope, (MPI_Datatype, int*, int*, int*, int*))                          \
  UCG_FUNCTION(Type_get_extent_x, (MPI_Datatype, MPI_Count*, MPI_Count*))                          \
  UCG_FUNCTION(Type_get_name, (MPI_Datatype, char*, int*))                                         \
  UCG_FUNCTION(Type_get_true_extent_x, (MPI_Datatype, MPI_Count*, MPI_Count*))                     \
  UCG_FUNCTION(Type_set_attr, (MPI_Datatype, int, void*))                                          \
  UCG_FUNCTION(Type_size_x, (MPI_Datatype, MPI_Count*))                                            \
  UCG_FUNCTION(Unpack, (const void*, int, int*, void*, int, MPI_Datatype, MPI_Comm))               \
  UCG_FUNCTION(Win_allocate_shared, (MPI_Aint, int, MPI_Info, MPI_Comm, void*, MPI_Win*))          \
  UCG_FUNCTION(Win_free, (MPI_Win*))                                                               \
  UCG_FUNCTION(Win_shared_query, (MPI_Win, int, MPI_Aint*, int*, void*))

// Those of MPI 4, and those for tools.
#define UCG_OPTIONAL_FUNCTIONS                                                                     \
  UCG_FUNCTION(Group_from_session_pset, (MPI_Session, const char*, MPI_Group*))                    \
  UCG_FUNCTION(Pack_c, (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Count*, MPI_Comm)) \
  UCG_FUNCTION(Session_get_info, (MPI_Session, MPI_Info*))                                         \
  UCG_FUNCTION(Type_get_contents_c, (MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count,     \
                                     int*, MPI_Aint*, MPI_Count*, MPI_Datatype*))                  \
  UCG_FUNCTION(Type_get_envelope_c,                                                                \
               (MPI_Datatype, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*))               \
  UCG_FUNCTION(Unpack_c,                                                                           \
               (const void*, MPI_Count, MPI_Count*, void*, MPI_Count, MPI_Datatype, MPI_Comm))     \
  UCG_FUNCTION(T_cvar_get_index, (const char*, int*))                                              \
  UCG_FUNCTION(T_cvar_get_info,                                                                    \
               (int, char*, int*, int*, MPI_Datatype*, MPI_T_enum*, char*, int*, int*, int*))      \
  UCG_FUNCTION(T_cvar_handle_alloc, (int, void*, MPI_T_cvar_handle*, int*))                        \
  UCG_FUNCTION(T_cvar_handle_free, (MPI_T_cvar_handle*))                                           \
  UCG_FUNCTION(T_cvar_write, (MPI_T_cvar_handle, const void*))                                     \
  UCG_FUNCTION(T_enum_get_info, (MPI_T_enum, int*, char*, int*))                                   \
  UCG_FUNCTION(T_finalize, ())
// clang-format on
