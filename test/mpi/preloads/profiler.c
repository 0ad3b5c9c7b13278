/* A profiler of each KIND: 1 calls the PMPI_ names, 2 the next MPI_ ones, and 3 wraps both names.
 * Like real ones, it makes collective calls of its own at the start and the end. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))
#if KIND == 1
#define BELOW(name) PMPI_##name
#elif KIND == 2
#define BELOW(name) NEXT(MPI_##name)
#else
#define BELOW(name) NEXT(PMPI_##name)
#endif
#define EXPORT __attribute__((visibility("default")))

static int allreduces;

EXPORT int MPI_Init(int* argc, char*** argv) {
  const int code = BELOW(Init)(argc, argv);
  PMPI_Bcast(&allreduces, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return code;
}

EXPORT int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype,
                         MPI_Op op, MPI_Comm comm) {
  ++allreduces;
  return BELOW(Allreduce)(sendbuf, recvbuf, count, datatype, op, comm);
}

EXPORT int MPI_Finalize(void) {
  int all = 0;
  PMPI_Reduce(&allreduces, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (all > 0) printf("profiled %d\n", all);
  return BELOW(Finalize)();
}

#if KIND == 3
#define ALIAS(name) EXPORT __typeof__(MPI_##name) PMPI_##name __attribute__((alias("MPI_" #name)));
ALIAS(Init)
ALIAS(Allreduce)
ALIAS(Finalize)
#endif
