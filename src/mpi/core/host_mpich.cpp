#include <atomic>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi::host {

#if UCG_HOST_HAS_HOOK

namespace {

std::atomic<bool> driving = false;

// The hook leaves when the engine is idle: it slows every poll, and MPI_Finalize waits for it.
int on_progress(MPIX_Async_thing /*thing*/) {
  if (runtime::progress()) return MPIX_ASYNC_NOPROGRESS;
  driving.exchange(false);
  const bool posted_meanwhile = runtime::progress() && !driving.exchange(true);
  return posted_meanwhile ? MPIX_ASYNC_NOPROGRESS : MPIX_ASYNC_DONE;
}

}  // namespace

void attach() {}

void detach() {}

void drive_engine() {
  if (!runtime::progress()) return;
  // MPICH has taken its hooks down by the time that MPI_COMM_SELF's delete callbacks run.
  if (runtime::adapter().is_finalizing())
    runtime::drain();
  else if (!driving.exchange(true))
    PMPIX_Async_start(on_progress, nullptr, MPIX_STREAM_NULL);
}

void progress() { PMPIX_Stream_progress(MPIX_STREAM_NULL); }

// MPICH's progress must not be entered from its own hook.
int test(MPI_Request* request, int* finished) {
  *finished = PMPIX_Request_is_complete(*request);
  return *finished ? PMPI_Wait(request, MPI_STATUS_IGNORE) : MPI_SUCCESS;
}

#else

namespace {

// Asking after a request that never finishes makes progress, and needs no communicator.
MPI_Request endless = MPI_REQUEST_NULL;

}  // namespace

void attach() {
  check(PMPI_Grequest_start([](void*, MPI_Status*) { return MPI_SUCCESS; },
                            [](void*) { return MPI_SUCCESS; },
                            [](void*, int) { return MPI_SUCCESS; }, nullptr, &endless));
}

void detach() {
  PMPI_Grequest_complete(endless);
  PMPI_Wait(&endless, MPI_STATUS_IGNORE);
}

// Without a hook, no request is ever posted.
void drive_engine() {}

void progress() {
  int finished = 0;
  PMPI_Request_get_status(endless, &finished, MPI_STATUS_IGNORE);
}

int test(MPI_Request* request, int* finished) {
  return PMPI_Test(request, finished, MPI_STATUS_IGNORE);
}

#endif

namespace {

// MPICH's Pack and Unpack refuse MPI_BOTTOM, so such a buffer is described from its first byte.
class Anchored {
 public:
  Anchored(const void* buffer, const Datatype& element)
      : address(const_cast<void*>(buffer)), type(element.handle) {
    if (buffer != MPI_BOTTOM) return;
    address = displaced(buffer, element.true_lb);
    const MPI_Count back = -element.true_lb;
    check(PMPI_Type_create_hindexed_block_c(1, 1, &back, element.handle, &type));
    made_ = true;
    check(PMPI_Type_commit(&type));
  }
  Anchored(const Anchored&) = delete;
  ~Anchored() {
    if (made_) PMPI_Type_free(&type);
  }

  void* address;
  MPI_Datatype type;

 private:
  bool made_ = false;
};

}  // namespace

void pack(const void* from, MPI_Count count, const Datatype& type, void* packed) {
  const Anchored source(from, type);
  MPI_Count position = 0;
  check(PMPI_Pack_c(source.address, count, source.type, packed, count * type.size, &position,
                    runtime::adapter().self()));
}

void unpack(const void* packed, void* to, MPI_Count count, const Datatype& type) {
  const Anchored target(to, type);
  MPI_Count position = 0;
  check(PMPI_Unpack_c(packed, count * type.size, &position, target.address, count, target.type,
                      runtime::adapter().self()));
}

int reduce_local(const void* left, void* right, int count, MPI_Datatype type, MPI_Op op) {
  return PMPI_Reduce_local(left, right, count, type, op);
}

bool refuses_alias(ucg_collective_t /*collective*/, MPI_Count /*count*/) { return true; }

}  // namespace ucg::mpi::host
