/* Prints each constant whose value in UCG's table differs from that in this MPI's header. */
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "mpi/abi/constants.h"

#if defined(OPEN_MPI)
#define OURS(mpich, openmpi, standard) openmpi
#define OUR_HANDLE(Type, mpich, openmpi, standard) ((Type)dlsym(RTLD_DEFAULT, openmpi))
#ifndef MPI_SESSION_NULL
#define MPI_SESSION_NULL NULL
typedef void* MPI_Session;
#endif
#elif defined(MPI_ABI)
#define OURS(mpich, openmpi, standard) standard
#define OUR_HANDLE(Type, mpich, openmpi, standard) ((Type)(standard))
#else
#define OURS(mpich, openmpi, standard) mpich
#define OUR_HANDLE(Type, mpich, openmpi, standard) ((Type)(mpich))
#endif

static int compared;

static void compare(const char* name, intptr_t theirs, intptr_t ours) {
  ++compared;
  if (theirs != ours) printf("%s is %ld, not %ld\n", name, (long)theirs, (long)ours);
}

int main(void) {
#define HANDLE(Type, name, ...) \
  compare(#name, (intptr_t)(name), (intptr_t)OUR_HANDLE(Type, __VA_ARGS__));
#define INTEGER(name, ...) compare(#name, name, OURS(__VA_ARGS__));
#define ADDRESS(Type, name, ...) compare(#name, (intptr_t)(name), OURS(__VA_ARGS__));
  UCG_MPI_HANDLES(HANDLE)
  UCG_MPI_INTEGERS(INTEGER)
  UCG_MPI_ADDRESSES(ADDRESS)
  compare("the place of MPI_SOURCE", offsetof(MPI_Status, MPI_SOURCE), OURS(8, 0, 0));
  printf("compared %d\n", compared);
  return 0;
}
