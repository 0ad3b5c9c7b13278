/* Where the component's two halves meet. Open MPI's internal headers compile only as C, so the C
 * half touches Open MPI's structures and the C++ half talks to the core. */
#ifndef UCG_MPI_MCA_SHIM_H
#define UCG_MPI_MCA_SHIM_H

#ifdef __cplusplus
#include "mpi/abi/mpi.hpp"
#else
#include <mpi.h>
#endif
#include <stdbool.h>
#include <stdint.h>
#include <ucg/types.h>

#include "mpi/abi/signatures.h"

#ifdef __cplusplus
extern "C" {
#endif

struct mca_coll_base_module_2_3_0_t;
typedef struct mca_coll_base_module_2_3_0_t* ucg_mca_module_h;
typedef struct ucg_mca_attachment* ucg_mca_attachment_h;

enum { UCG_MCA_BLOCKING, UCG_MCA_NONBLOCKING, UCG_MCA_PERSISTENT, UCG_MCA_FORMS };

/* The component that would have run a collective without us. */
typedef struct {
  void (*function)(void);
  ucg_mca_module_h module;
} ucg_mca_fallback_t;

/* ---- The C half ---- */

/* A priority that turns UCG off becomes negative. */
int ucg_mca_open_lifetime(int* priority);
int ucg_mca_open_requests(void);
void ucg_mca_close_requests(void);
ucg_mca_module_h ucg_mca_new_module(void);

/* Also passes on any hint that has been set since the last call. */
ucg_mca_attachment_h ucg_mca_enter(ucg_mca_module_h base);
ucg_mca_fallback_t ucg_mca_fallback(ucg_mca_module_h module, int form, int collective);

/* An intercommunicator's remote processes count after its local ones. A process of another job has
 * the world rank MPI_UNDEFINED. */
int ucg_mca_processes(MPI_Comm comm);
int ucg_mca_world_rank(MPI_Comm comm, int rank);
bool ucg_mca_is_all_on_ucg(MPI_Comm comm);
/* The constructor that has made it, or null. */
const char* ucg_mca_origin(MPI_Comm comm);

/* Whether a buffer belongs to one of Open MPI's own constructors. The first call comes first. */
void ucg_mca_watch_constructors(void);
bool ucg_mca_is_constructors(const void* buffer);

bool ucg_mca_has_envelope(MPI_Datatype type);

/* Null if there is no memory. */
MPI_Request ucg_mca_new_request(MPI_Comm comm, bool persistent, void* operation);
/* The one that all calls share which have succeeded at once. */
MPI_Request ucg_mca_completed_request(void);
void ucg_mca_complete(MPI_Request request, int error);
int ucg_mca_free_request(MPI_Request* handle);

/* Waits as UCX_BUILTIN_WAIT says, if the request is one of ours. */
void ucg_mca_sleep_through(MPI_Request request);
void ucg_mca_watch_waits(bool sleeps);

/* Communicators, datatypes and ops. */
void ucg_mca_retain(void* object);
void ucg_mca_release(void* object);

/* Point-to-point calls that take negative tags and may run inside the progress hook. */
int ucg_mca_isend(const void* data, size_t bytes, int to, int tag, MPI_Comm comm,
                  MPI_Request* request);
int ucg_mca_irecv(void* data, size_t bytes, int from, int tag, MPI_Comm comm, MPI_Request* request);
bool ucg_mca_is_complete(MPI_Request request);
int ucg_mca_reap(MPI_Request* request);

/* ---- The C++ half ---- */

/* In this order. The first takes any function of the MPI library, and returns whether the component
 * fits that library. Two more return whether UCG is turned on, and whether it serves the job. */
bool ucg_mca_register(void* host_function);
bool ucg_mca_before_init(void);
void ucg_mca_after_init(void);
bool ucg_mca_admit(void);
void ucg_mca_start(void);
void ucg_mca_shut_down(void);

/* Says that another component, which holds `function`, gets these collectives. */
void ucg_mca_name_rival(void* function, const char* collectives);

/* For the preloaded MPI_Abort. */
__attribute__((visibility("default"))) void ucg_mca_write_report(void);

/* Says why, and ends the job. */
void ucg_mca_abort(const char* why);

/* What Open MPI knows of a communicator that it is making. */
typedef struct {
  MPI_Comm handle;
  int size; /* as ucg_mca_processes */
  uint32_t context_id;
  bool is_inter;
  bool has_worlds_ranks;
} ucg_mca_comm_t;

ucg_mca_attachment_h ucg_mca_attach(ucg_mca_comm_t comm);
void ucg_mca_detach(ucg_mca_attachment_h attachment);
void ucg_mca_take_hint(ucg_mca_attachment_h attachment, const char* key, const char* value);

int ucg_mca_start_operation(void* operation);
void ucg_mca_wait_for_operation(void* operation);
bool ucg_mca_has_unfinished(void);
void ucg_mca_free_operation(void* operation);

#define UCG_MCA_BLOCKING_ENTRY(name, signature) \
  int ucg_mca_##name(signature(UCG_DECLARE, int, int) MPI_Comm comm, ucg_mca_module_h module)
#define UCG_MCA_NONBLOCKING_ENTRY(name, signature)                                          \
  int ucg_mca_i##name(signature(UCG_DECLARE, int, int) MPI_Comm comm, MPI_Request* request, \
                      ucg_mca_module_h module)
#define UCG_MCA_PERSISTENT_ENTRY(name, signature)                                          \
  int ucg_mca_##name##_init(signature(UCG_DECLARE, int, int) MPI_Comm comm, MPI_Info info, \
                            MPI_Request* request, ucg_mca_module_h module)
#define UCG_MCA_DECLARE(Name, name, signature, collective) \
  UCG_MCA_BLOCKING_ENTRY(name, signature);                 \
  UCG_MCA_NONBLOCKING_ENTRY(name, signature);              \
  UCG_MCA_PERSISTENT_ENTRY(name, signature);
UCG_COLLECTIVES(UCG_MCA_DECLARE)
UCG_NEIGHBOR_COLLECTIVES(UCG_MCA_DECLARE)

#ifdef __cplusplus
}
#endif

#endif
