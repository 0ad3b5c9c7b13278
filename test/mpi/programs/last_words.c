/* A library's destructor makes a last collective and finalizes. Rank 0 has made none before. */
#include <mpi.h>
#include <stdlib.h>

__attribute__((visibility("default"))) void start(void);

#ifdef LIBRARY

void start(void) { MPI_Init(NULL, NULL); }

__attribute__((destructor)) static void stop(void) {
  int size = 0;
  int sum = 1;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (sum != size) abort();
  MPI_Finalize();
}

#else

int main(void) {
  start();
  int rank = 0;
  MPI_Comm workers = MPI_COMM_NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank > 0 ? 0 : MPI_UNDEFINED, 0, &workers);
  if (rank > 0) MPI_Barrier(workers);
  return 0;
}

#endif
