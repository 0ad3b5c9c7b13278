/* A component that serves one kind of call: the sum of doubles in an Allreduce, among the processes
 * of one machine.
 *
 *   cc -shared -fPIC component.c $(pkg-config --cflags ucg) -o component.so
 *   UCX_BUILTIN_PLUGIN=./component.so UCX_BUILTIN_ALLREDUCE_ALGORITHM=plugin ...
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <ucg/component.h>

enum { MOST_DOUBLES = 64 };

/* Calls use the two rows in turn, since a member can be one call ahead of another. */
typedef struct {
  atomic_ulong calls;
  double rows[2][MOST_DOUBLES];
} desk_t;

typedef struct {
  const ucg_team_params_t* members;
  desk_t* desks; /* one for each member, in shared memory */
  ucg_component_call_t call;
  int running;
} team_t;

static ucs_status_t create_team(const ucg_team_params_t* members, void** handle) {
  team_t* team = *handle = calloc(1, sizeof *team);
  int* ids = calloc(members->size, sizeof *ids);
  const size_t bytes = members->size * sizeof(desk_t);
  const int id = members->rank == 0 ? shmget(IPC_PRIVATE, bytes, 0600) : -1;
  ucs_status_t status = team != NULL && ids != NULL
                            ? members->allgather(&id, ids, sizeof id, members->arg)
                            : UCS_ERR_NO_MEMORY;
  if (status == UCS_OK) {
    team->members = members;
    team->desks = shmat(ids[0], NULL, 0);
    /* Rank 0 may remove it only when all have had their try. */
    status = (intptr_t)team->desks != -1 ? members->allgather(&id, ids, sizeof id, members->arg)
                                         : UCS_ERR_UNREACHABLE;
  }
  if (id >= 0) shmctl(id, IPC_RMID, NULL);
  free(ids);
  return status;
}

static void destroy_team(void* handle) {
  team_t* team = handle;
  shmdt(team->desks);
  free(team);
}

static ucs_status_t prepare(void* handle, const ucg_component_call_t* call) {
  if (call->collective != UCG_ALLREDUCE || call->type != UCG_TYPE_DOUBLE ||
      call->op != UCG_OP_SUM || call->count > MOST_DOUBLES)
    return UCS_ERR_UNSUPPORTED;
  ((team_t*)handle)->call = *call;
  return UCS_OK;
}

static ucs_status_t start(void* handle) {
  team_t* team = handle;
  desk_t* mine = &team->desks[team->members->rank];
  memcpy(mine->rows[(mine->calls + 1) % 2], team->call.send_buffer,
         team->call.count * sizeof(double));
  ++mine->calls;
  team->running = 1;
  return UCS_INPROGRESS;
}

static ucs_status_t test(void* handle) {
  team_t* team = handle;
  if (!team->running) return UCS_OK;
  const unsigned long calls = team->desks[team->members->rank].calls;
  double sums[MOST_DOUBLES] = {0};
  for (uint32_t rank = 0; rank < team->members->size; ++rank) {
    if (team->desks[rank].calls < calls) return UCS_INPROGRESS;
    for (size_t i = 0; i < team->call.count; ++i) sums[i] += team->desks[rank].rows[calls % 2][i];
  }
  memcpy(team->call.recv_buffer, sums, team->call.count * sizeof(double));
  team->running = 0;
  return UCS_OK;
}

__attribute__((visibility("default"))) const ucg_component_t ucg_component = {
    UCG_COMPONENT_VERSION, create_team, destroy_team, prepare, start, test};
