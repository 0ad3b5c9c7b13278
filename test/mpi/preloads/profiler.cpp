// A profiler as MPI intends them: it wraps MPI_ names and calls the PMPI_ ones.

#include <mpi.h>

#include <cstdio>

namespace {

int allreduces = 0;

}  // namespace

extern "C" [[gnu::visibility("default")]] int MPI_Allreduce(const void* sendbuf, void* recvbuf,
                                                            int count, MPI_Datatype datatype,
                                                            MPI_Op op, MPI_Comm comm) {
  ++allreduces;
  return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

extern "C" [[gnu::visibility("default")]] int MPI_Finalize() {
  std::printf("profiled %d\n", allreduces);
  return PMPI_Finalize();
}
