/* Usage: absent_rank CALLS. After that many Gathers, the last rank stays away from the next. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../mpi/harness/errors_return.h"

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, errors_return());
  int ranks[size];
  const int calls = atoi(argv[1]) + (rank < size - 1 ? 1 : 0);
  for (int call = 0; call < calls; call++) {
    const int code = MPI_Gather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (code == MPI_SUCCESS || rank != 0) continue;
    puts("rank 0 got an error");
    fflush(stdout);
    usleep(300000); /* A launcher drops the output that it has not yet read. */
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  pause();
}
