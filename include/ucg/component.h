/* What a component must provide: a shared library to which UCG hands whole collectives.
 *
 * The library exports one `ucg_component_t` named `ucg_component`, and need not link with libucg.
 * UCG offers it blocking calls that have one count and are not empty, and runs the others itself.
 * A reduction has a type before UCG_TYPE_OPAQUE and an op before UCG_OP_USER. UCG never calls two
 * of these functions at once for one team.
 */
#ifndef UCG_COMPONENT_H
#define UCG_COMPONENT_H

#include <stddef.h>
#include <stdint.h>
#include <ucg/types.h>
#include <ucs/memory/memory_type.h>
#include <ucs/type/status.h>

#ifdef __cplusplus
extern "C" {
#endif

#define UCG_COMPONENT_VERSION 1

/* The members of one group. It lasts as long as the team. */
typedef struct {
  uint32_t rank;
  uint32_t size;
  /* Waits, and gathers `bytes` from each member into `all`. It is for making the team: it fails
   * after that, and if the component has failed on any member. */
  ucs_status_t (*allgather)(const void* mine, void* all, size_t bytes, void* arg);
  void* arg;
} ucg_team_params_t;

/* As ucg_collective_params_t. Outside a reduction the type is UCG_TYPE_UINT8.
 * A buffer that this member does not use is NULL. */
typedef struct {
  ucg_collective_t collective;
  uint32_t root;
  const void* send_buffer;
  void* recv_buffer; /* also Bcast's one buffer */
  size_t count;      /* of the vector, or of one member's block */
  ucg_type_t type;
  ucg_op_t op; /* only in a reduction */
  /* A plugin is offered only host memory, and so never a call in place. */
  ucs_memory_type_t memory_type;
  int in_place;
} ucg_component_call_t;

typedef struct {
  uint32_t version; /* UCG_COMPONENT_VERSION */

  /* Called by all members, in the group's first call that chooses the component. Stores a
   * team that is not NULL, and returns UCS_OK, UCS_INPROGRESS or an error. After an error on any
   * member, the group does without it. */
  ucs_status_t (*create_team)(const ucg_team_params_t* params, void** team);
  /* Called for any team that was stored, even after an error. It must not wait for other members.
   */
  void (*destroy_team)(void* team);

  /* Gets a call ready, and sends nothing. Any error declines the call. UCG compares the members'
   * answers once for each collective, count, type and op, so only those may decide the answer. */
  ucs_status_t (*prepare)(void* team, const ucg_component_call_t* call);
  /* Starts the prepared call. Returns UCS_OK if it is done, UCS_INPROGRESS or an error. */
  ucs_status_t (*start)(void* team);
  /* Polled after UCS_INPROGRESS, with the same results, and must not wait. It is also called now
   * and then with nothing under way, so that the team can serve its peers. */
  ucs_status_t (*test)(void* team);
} ucg_component_t;

#ifdef __cplusplus
}
#endif

#endif
