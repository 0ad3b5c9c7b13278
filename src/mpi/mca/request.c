/* Open MPI's requests: ours, which the user waits for, and the PML's, which carry set-up. */
#include <ompi/mca/coll/base/coll_base_util.h>
#include <ompi/mca/pml/pml.h>

#include "mpi/mca/shim.h"

/* Open MPI passes requests between threads with fences, which ThreadSanitizer cannot see. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define HAND_OVER(request) __tsan_release(request)
#define TAKE_OVER(request) __tsan_acquire(request)
#else
#define HAND_OVER(request)
#define TAKE_OVER(request)
#endif

/* MPI_Iallreduce and its kin take every request for this base class, and still write to it just
 * after it is freed. Hence the free list. */
typedef struct {
  ompi_coll_base_nbc_request_t super;
  void* operation;
} ucg_mca_request_t;

static opal_free_list_t requests;

static int start(size_t count, MPI_Request* all) {
  for (size_t i = 0; i < count; ++i) {
    MPI_Request request = all[i];
    if (request->req_state != OMPI_REQUEST_INACTIVE) return MPI_ERR_REQUEST;
    request->req_state = OMPI_REQUEST_ACTIVE;
    request->req_type = OMPI_REQUEST_COLL;
    request->req_complete = REQUEST_PENDING;
    const int error = ucg_mca_start_operation(((ucg_mca_request_t*)request)->operation);
    if (error != MPI_SUCCESS) {
      ucg_mca_complete(request, error);
      return error;
    }
  }
  return MPI_SUCCESS;
}

static int refuse_to_cancel(MPI_Request request, int flag) {
  (void)request;
  (void)flag;
  return MPI_ERR_REQUEST;
}

static OBJ_CLASS_INSTANCE(ucg_mca_request_t, ompi_coll_base_nbc_request_t, NULL, NULL);

int ucg_mca_open_requests(void) {
  enum { GROWTH = 8, UNLIMITED = -1 };
  OBJ_CONSTRUCT(&requests, opal_free_list_t);
  return opal_free_list_init(&requests, sizeof(ucg_mca_request_t), opal_cache_line_size,
                             OBJ_CLASS(ucg_mca_request_t), 0, 0, 0, UNLIMITED, GROWTH, NULL, 0,
                             NULL, NULL, NULL);
}

void ucg_mca_close_requests(void) { OBJ_DESTRUCT(&requests); }

MPI_Request ucg_mca_new_request(MPI_Comm comm, bool persistent, void* operation) {
  ucg_mca_request_t* ours = (ucg_mca_request_t*)opal_free_list_get(&requests);
  if (ours == NULL) return NULL;
  TAKE_OVER(ours);
  ours->operation = operation;
  ours->super.cb.req_complete_cb = NULL;
  ours->super.data.objs.objs[0] = ours->super.data.objs.objs[1] = NULL;

  MPI_Request request = &ours->super.super;
  OMPI_REQUEST_INIT(request, persistent);
  if (!persistent) request->req_state = OMPI_REQUEST_ACTIVE;
  request->req_type = OMPI_REQUEST_COLL;
  request->req_status = ompi_status_empty;
  request->req_start = start;
  request->req_free = ucg_mca_free_request;
  request->req_cancel = refuse_to_cancel;
  request->req_mpi_object.comm = comm;
  ucg_mca_retain(comm);
  return request;
}

MPI_Request ucg_mca_completed_request(void) { return &ompi_request_empty; }

void ucg_mca_complete(MPI_Request request, int error) {
  request->req_status.MPI_ERROR = error;
  /* Only for this type does a wait call the communicator's error handler, and not the world's. */
  if (error != MPI_SUCCESS) request->req_type = OMPI_REQUEST_PML;
  HAND_OVER(request);
  ompi_request_complete(request, true);
}

void ucg_mca_sleep_through(MPI_Request request) {
  if (request->req_free == ucg_mca_free_request)
    ucg_mca_wait_for_operation(((ucg_mca_request_t*)request)->operation);
}

int ucg_mca_free_request(MPI_Request* handle) {
  MPI_Request request = *handle;
  TAKE_OVER(request);
  ucg_mca_free_operation(((ucg_mca_request_t*)request)->operation);
  /* A wait frees a failed request first, and then uses its communicator. So a last reference is
   * left for MPI_Finalize to release. */
  opal_object_t* comm = (opal_object_t*)request->req_mpi_object.comm;
  if (request->req_type == OMPI_REQUEST_COLL || comm->obj_reference_count > 1)
    ucg_mca_release(comm);
  OMPI_REQUEST_FINI(request);
  HAND_OVER(request);
  opal_free_list_return(&requests, &request->super);
  *handle = MPI_REQUEST_NULL;
  return MPI_SUCCESS;
}

int ucg_mca_isend(const void* data, size_t bytes, int to, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  return MCA_PML_CALL(
      isend(data, bytes, MPI_BYTE, to, tag, MCA_PML_BASE_SEND_STANDARD, comm, request));
}

int ucg_mca_irecv(void* data, size_t bytes, int from, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  return MCA_PML_CALL(irecv(data, bytes, MPI_BYTE, from, tag, comm, request));
}

bool ucg_mca_is_complete(MPI_Request request) { return REQUEST_COMPLETE(request); }

int ucg_mca_reap(MPI_Request* request) { return ompi_request_wait(request, MPI_STATUS_IGNORE); }
