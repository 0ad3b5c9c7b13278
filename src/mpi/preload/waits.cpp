// The calls in which a program waits. While a collective is unfinished, they give the engine the
// turns that the host would not: to complete requests, and for the work that its thread cannot do.
#include <thread>

#include "mpi/core/runtime.hpp"
#include "mpi/preload/interpose.hpp"
#include "mpi/preload/requests.hpp"

using namespace ucg::mpi;

namespace {

bool needs_turns() { return runtime::has_unfinished() && !host::has_progress_hook(); }

// `test` stores something other than 0 once the wait is over.
template <class Test, class Wait>
int wait_by_testing(const Test& test, const Wait& wait) {
  constexpr unsigned spins = 32;
  for (unsigned round = 0; needs_turns() && runtime::progress(); ++round) {
    int done = 0;
    const int code = test(&done);
    if (code != MPI_SUCCESS || done != 0) return code;
    if (round > spins) std::this_thread::yield();
  }
  return wait();
}

int wait_for(MPI_Request* request, MPI_Status* status) {
  return wait_by_testing([&](int* done) { return PMPI_Test(request, done, status); },
                         [&] { return PMPI_Wait(request, status); });
}

// Open MPI's pml/cm calls no hook in a blocking send.
template <class Send, class Start, class... Arguments>
int send_with_turns(Send send, Start start, Arguments... arguments) {
  if (!runtime::has_unfinished()) return send(arguments...);
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = start(arguments..., &request);
  return code != MPI_SUCCESS ? code : wait_for(&request, MPI_STATUS_IGNORE);
}

}  // namespace

UCG_INTERPOSE(Wait)(MPI_Request* request, MPI_Status* status) {
  sleep_through_collectives(1, request);
  return wait_for(request, status);
}

UCG_INTERPOSE(Waitall)(int count, MPI_Request* requests, MPI_Status* statuses) {
  sleep_through_collectives(count, requests);
  return wait_by_testing([&](int* done) { return PMPI_Testall(count, requests, done, statuses); },
                         [&] { return PMPI_Waitall(count, requests, statuses); });
}

UCG_INTERPOSE(Send)(const void* data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return send_with_turns(PMPI_Send, PMPI_Isend, data, n, type, to, tag, comm);
}

UCG_INTERPOSE(Ssend)(const void* data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return send_with_turns(PMPI_Ssend, PMPI_Issend, data, n, type, to, tag, comm);
}

// Open MPI calls its hook in all of the others.
#ifndef UCG_ABI_OPENMPI
UCG_INTERPOSE(Waitany)(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  return wait_by_testing(
      [&](int* done) { return PMPI_Testany(count, requests, index, done, status); },
      [&] { return PMPI_Waitany(count, requests, index, status); });
}

UCG_INTERPOSE(Waitsome)
(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  const auto test = [&](int* any) {
    const int code = PMPI_Testsome(count, requests, done, indices, statuses);
    if (code == MPI_SUCCESS) *any = *done;
    return code;
  };
  return wait_by_testing(test,
                         [&] { return PMPI_Waitsome(count, requests, done, indices, statuses); });
}

UCG_INTERPOSE(Probe)(int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return wait_by_testing([&](int* found) { return PMPI_Iprobe(from, tag, comm, found, status); },
                         [&] { return PMPI_Probe(from, tag, comm, status); });
}

UCG_INTERPOSE(Recv)
(void* data, int n, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  if (!needs_turns() || from == MPI_PROC_NULL)
    return PMPI_Recv(data, n, type, from, tag, comm, status);
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = PMPI_Irecv(data, n, type, from, tag, comm, &request);
  return code != MPI_SUCCESS ? code : wait_for(&request, status);
}

UCG_INTERPOSE(Sendrecv)
(const void* data, int n, MPI_Datatype type, int to, int tag, void* room, int room_n,
 MPI_Datatype room_type, int from, int from_tag, MPI_Comm comm, MPI_Status* status) {
  if (!needs_turns())
    return PMPI_Sendrecv(data, n, type, to, tag, room, room_n, room_type, from, from_tag, comm,
                         status);
  MPI_Request send = MPI_REQUEST_NULL;
  if (const int code = PMPI_Isend(data, n, type, to, tag, comm, &send)) return code;
  const int received = ucg_mpi_Recv(room, room_n, room_type, from, from_tag, comm, status);
  const int sent = wait_for(&send, MPI_STATUS_IGNORE);
  return received != MPI_SUCCESS ? received : sent;
}

#define UCG_FUNCTION(name, parameters, arguments) \
  UCG_INTERPOSE(name) parameters {                \
    if (needs_turns()) runtime::progress();       \
    return PMPI_##name arguments;                 \
  }
UCG_POLLS
#endif
