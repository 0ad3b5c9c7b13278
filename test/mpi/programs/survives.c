/* With ULFM: the last rank dies, and the others shrink the world and go on. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
#ifdef MPIX_ERR_REVOKED
  int rank = 0;
  int size = 0;
  int one = 1;
  int sum = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == size - 1) raise(SIGKILL);
  while (MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD) == MPI_SUCCESS) {
  }
  MPI_Comm rest = MPI_COMM_NULL;
  MPIX_Comm_revoke(MPI_COMM_WORLD);
  MPIX_Comm_shrink(MPI_COMM_WORLD, &rest);
  MPIX_Comm_agree(rest, &one);
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, rest);
  printf("%d survive\n", sum);
  fflush(stdout);
  MPI_Barrier(rest);
#endif
  /* After a death, Open MPI's MPI_Finalize hangs in one run of ten, with or without UCG. */
  return 0;
}
