// What the core needs from the MPI library and cannot get from it in a portable way.
// host_openmpi.cpp and host_mpich.cpp each implement it.
#pragma once

#include <dlfcn.h>
#include <mpi.h>

#include "mpi/core/datatype.hpp"

// The host's own `function`, even where the preloaded library defines that name too.
#define UCG_HOST(function)                                                                         \
  ([] {                                                                                            \
    static const auto next = reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)); \
    return next;                                                                                   \
  }())

// Sessions, persistent collectives and more. Open MPI 5 has them but still calls itself MPI 3.1.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define UCG_HOST_HAS_MPI_4 1
#else
#define UCG_HOST_HAS_MPI_4 0
#endif

// Whether the host can progress UCG from inside its own calls, as UCG's requests need.
#if defined(OPEN_MPI) || MPICH_NUMVERSION >= 40300000
#define UCG_HOST_HAS_HOOK 1
#else
#define UCG_HOST_HAS_HOOK 0
#endif

namespace ucg::mpi::host {

// The other functions may be called between these two.
void attach();
void detach();

// After posting work: until it ends, the host calls runtime::progress whenever it makes progress.
void drive_engine();

// Lets the host's own traffic advance once.
void progress();

// MPI_Test that is safe inside the host's progress hook.
int test(MPI_Request* request, int* finished);

// Copy between the user's layout, in any kind of memory, and packed host memory.
void pack(const void* from, MPI_Count count, const Datatype& type, void* packed);
void unpack(const void* packed, void* to, MPI_Count count, const Datatype& type);

int reduce_local(const void* left, void* right, int count, MPI_Datatype type, MPI_Op op);

// The class of error for MPI_IN_PLACE where it may not stand, and for such an alias.
#ifdef OPEN_MPI
constexpr int misplaced_buffer = MPI_ERR_ARG;
#else
constexpr int misplaced_buffer = MPI_ERR_BUFFER;
#endif

// Whether it is an error to give a reduction one buffer for both sides, without MPI_IN_PLACE.
bool refuses_alias(ucg_collective_t collective, MPI_Count count);

}  // namespace ucg::mpi::host
