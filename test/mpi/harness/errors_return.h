/* MPI_ERRORS_RETURN, which Intel MPI 2021.17 takes for MPI_ERRORS_ABORT under the standard ABI. */
#ifndef UCG_TEST_ERRORS_RETURN_H
#define UCG_TEST_ERRORS_RETURN_H

#include <mpi.h>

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
  if (handler == MPI_ERRORS_RETURN) MPI_Comm_create_errhandler(ignore_error, &handler);
#endif
  return handler;
}

#endif
