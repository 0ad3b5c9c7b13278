/* The least MPI program that shows whether an installation works. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int ranks = 0;
  int sum = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return sum == ranks ? EXIT_SUCCESS : EXIT_FAILURE;
}
