/* Usage: one_bcast BYTES. Broadcasts that many from rank 0, and checks them. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int bytes = atoi(argv[1]);
  unsigned char* data = calloc(bytes, 1);
  for (int i = 0; rank == 0 && i < bytes; i++) data[i] = i % 251;
  MPI_Bcast(data, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  int wrong = 0;
  for (int i = 0; i < bytes; i++) wrong |= data[i] != i % 251;
  free(data);
  MPI_Finalize();
  return wrong;
}
