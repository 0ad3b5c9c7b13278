/* Usage: load_worker MPI_LIBRARY WORKER [ARGUMENT...] */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/worker.h"

int main(int argc, char** argv) {
  if (argc < 3) {
    fputs("load_worker is started by UCG's tools\n", stderr);
    return EXIT_FAILURE;
  }
  void* mpi = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  void* worker = mpi != NULL ? dlopen(argv[2], RTLD_NOW) : NULL;
  __typeof__(ucg_worker_main)* run = worker != NULL ? dlsym(worker, "ucg_worker_main") : NULL;
  if (run != NULL) return run(mpi, argc - 2, argv + 2);
  fprintf(stderr, "UCG: %s\n", dlerror());
  return EXIT_FAILURE;
}
