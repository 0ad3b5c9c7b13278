/* Stands in front of the two kinds of wait in which Open MPI would not serve the engine well. */
#include <ompi/mca/pml/pml.h>
#include <ompi/request/request.h>

#include "mpi/mca/shim.h"

static mca_pml_base_module_send_fn_t host_send;
static ompi_request_fns_t host_waits;

/* pml/cm calls no hook in a blocking send, and a user's op cannot run on the progress thread. */
static int send_with_turns(const void* data, size_t count, MPI_Datatype type, int to, int tag,
                           mca_pml_base_send_mode_t mode, MPI_Comm comm) {
  if (mode == MCA_PML_BASE_SEND_BUFFERED || !ucg_mca_has_unfinished())
    return host_send(data, count, type, to, tag, mode, comm);
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = mca_pml.pml_isend(data, count, type, to, tag, mode, comm, &request);
  return code != OMPI_SUCCESS ? code : ompi_request_wait(&request, MPI_STATUS_IGNORE);
}

static int sleep_and_wait(MPI_Request* request, MPI_Status* status) {
  ucg_mca_sleep_through(*request);
  return host_waits.req_wait(request, status);
}

static int sleep_and_wait_all(size_t count, MPI_Request* requests, MPI_Status* statuses) {
  for (size_t i = 0; i < count; ++i) ucg_mca_sleep_through(requests[i]);
  return host_waits.req_wait_all(count, requests, statuses);
}

void ucg_mca_watch_waits(bool sleeps) {
  host_send = mca_pml.pml_send;
  mca_pml.pml_send = send_with_turns;
  host_waits = ompi_request_functions;
  if (!sleeps) return;
  ompi_request_functions.req_wait = sleep_and_wait;
  ompi_request_functions.req_wait_all = sleep_and_wait_all;
}
