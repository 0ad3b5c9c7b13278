// The three forms of an MPI collective.
#pragma once

#include <mpi.h>

#include <tuple>

#include "call.hpp"
#include "scenario.hpp"

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define PERSISTENT(name) MPIX_##name##_init
#else
#define PERSISTENT(name) MPI_##name##_init
#endif

#define PLAIN_FORMS(name, nonblocking) \
  std::make_tuple(MPI_##name, MPI_##nonblocking, PERSISTENT(name))

// Runs the call to its end. A persistent one runs twice.
template <class Forms, class... Arguments>
void run_in_form(Form form, MPI_Comm comm, const Forms& forms, Arguments... arguments) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (form == Form::blocking) {
    EXPECT(get<0>(forms)(arguments..., comm) == MPI_SUCCESS);
  } else if (form == Form::nonblocking) {
    EXPECT(get<1>(forms)(arguments..., comm, &request) == MPI_SUCCESS);
    EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  } else {
    EXPECT(get<2>(forms)(arguments..., comm, MPI_INFO_NULL, &request) == MPI_SUCCESS);
    for (int run = 0; run < 2; ++run)
      EXPECT(MPI_Start(&request) == MPI_SUCCESS &&
             MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_Request_free(&request);
  }
}
