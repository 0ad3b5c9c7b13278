/* Makes one Allreduce. It prints which functions exist, and on rank 0 the file of each library.
 * It is also built as an extension, for an interpreter to load. */
#include <link.h>
#include <mpi.h>
#include <stdio.h>

/* Only some MPIs have these. */
#define OPTIONAL(name) extern char optional_##name[] __asm__(#name) __attribute__((weak));
OPTIONAL(MPI_Bcast_c)
OPTIONAL(MPI_Session_init)

static int print_file(struct dl_phdr_info* object, size_t size, void* unused) {
  (void)size;
  (void)unused;
  printf("library %s\n", object->dlpi_name);
  return 0;
}

__attribute__((visibility("default"))) int run(void) {
  int rank = 0;
  int size = 0;
  int one = 1;
  int sum = 0;
  printf("has %d %d\n", optional_MPI_Bcast_c != NULL, optional_MPI_Session_init != NULL);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) dl_iterate_phdr(print_file, NULL);
  fflush(stdout);
  MPI_Finalize();
  return sum != size;
}

int main(void) { return run(); }
