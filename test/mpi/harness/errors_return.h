/* MPI_ERRORS_RETURN, which Intel MPI 2021.17 takes for MPI_ERRORS_ABORT under the standard ABI. */
#ifndef UCG_TEST_ERRORS_RETURN_H
#define UCG_TEST_ERRORS_RETURN_H

#include <mpi.h>
#include <string.h>

#ifdef MPI_ABI
/* NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature */
static inline void ignore_error(MPI_Comm* comm, int* code, ...) {
  (void)comm;
  (void)code;
}
#endif

static inline MPI_Errhandler errors_return(void) {
  static MPI_Errhandler handler = MPI_ERRORS_RETURN;
#ifdef MPI_ABI
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(version, &length);
  if (handler == MPI_ERRORS_RETURN && strstr(version, "Intel") != NULL)
    MPI_Comm_create_errhandler(ignore_error, &handler);
#endif
  return handler;
}

#endif
