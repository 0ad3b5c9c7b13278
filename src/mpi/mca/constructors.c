/* Recognises the non-blocking collectives with which Open MPI's constructors agree on a context id.
 *
 * They start inside the progress engine. For MPI_Comm_idup that is at a point among the user's
 * calls that differs between ranks, so they must take no place in UCG's order. Their operands lie
 * inside a state object of Open MPI's own, where no buffer of the user's can be. */
#include <limits.h>
#include <ompi/communicator/comm_request.h>
#include <opal/class/opal_pointer_array.h>
#include <opal/runtime/opal_progress.h>
#include <string.h>

#include "mpi/mca/shim.h"

static opal_class_t* state_class;
static opal_pointer_array_t states; /* those that exist now; it locks itself */

/* The place of the state that holds this address, or -1. */
static int find_state(const void* address) {
  for (int place = 0; place < opal_pointer_array_get_size(&states); ++place) {
    const void* state = opal_pointer_array_get_item(&states, place);
    if (state != NULL && (uintptr_t)address - (uintptr_t)state < state_class->cls_sizeof)
      return place;
  }
  return -1;
}

static void construct_state(opal_object_t* state) {
  state_class->cls_construct(state);
  if (opal_pointer_array_add(&states, state) < 0) ucg_mca_abort("out of memory");
}

static void destruct_state(opal_object_t* state) {
  opal_pointer_array_set_item(&states, find_state(state), NULL);
  state_class->cls_destruct(state);
}

/* No header names the class. An MPI_Comm_idup appends a request with such a state to its own. */
static opal_class_t* find_state_class(void) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Comm_idup(MPI_COMM_SELF, &copy, &request);
  const opal_list_item_t* own = &request->super.super;
  const opal_list_item_t* end = opal_list_get_next(own);
  while (opal_list_get_next(own) == end) opal_progress();
  opal_class_t* found = ((ompi_comm_request_t*)opal_list_get_next(own))->context->obj_class;
  PMPI_Wait(&request, MPI_STATUS_IGNORE);
  PMPI_Comm_free(&copy);
  return found;
}

void ucg_mca_watch_constructors(void) {
  OBJ_CONSTRUCT(&states, opal_pointer_array_t);
  opal_pointer_array_init(&states, 1, INT_MAX, 1);
  state_class = find_state_class();
  if (strcmp(state_class->cls_name, "ompi_comm_cid_context_t") != 0)
    ucg_mca_abort("this Open MPI makes communicators in a way that UCG does not know");
  state_class->cls_construct_array[0] = construct_state;
  state_class->cls_destruct_array[0] = destruct_state;
}

bool ucg_mca_is_constructors(const void* buffer) { return find_state(buffer) >= 0; }
