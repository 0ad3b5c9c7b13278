/* Prints, for an Allreduce of each count given, how many messages rank 0 hands to UCP. That tells
 * the host MPI's algorithms apart. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef void* send_function(void* endpoint, const void* buffer, size_t count, uint64_t tag,
                            const void* parameters);

static int messages;

__attribute__((visibility("default"))) void* ucp_tag_send_nbx(void* endpoint, const void* buffer,
                                                              size_t count, uint64_t tag,
                                                              const void* parameters) {
  /* Open MPI loads UCP privately, where RTLD_NEXT would miss it. */
  send_function* real = dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_tag_send_nbx");
  ++messages;
  return real(endpoint, buffer, count, tag, parameters);
}

int main(int argc, char** argv) {
  enum { MOST = 1 << 16 };
  static double input[MOST];
  static double output[MOST];
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int index = 1; index < argc; ++index) {
    const int before = messages;
    MPI_Allreduce(input, output, atoi(argv[index]), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%d\n", messages - before);
  }
  MPI_Finalize();
  return 0;
}
