// What the core needs from the MPI library and cannot get from it in a portable way.
// host_openmpi.cpp implements it for Open MPI, and host_mpich.cpp for the other two ABIs.
#pragma once

#include <algorithm>
#include <climits>
#include <string>

#include "mpi/core/datatype.hpp"

namespace ucg::mpi::host {

// ---- Once it has started ----

// Whether the job is meant to survive a dead rank.
bool tolerates_faults();
// Whether it hands collectives to SHARP.
bool uses_sharp();

struct TuningFile {
  std::string variable;
  std::string path;  // empty if there is none
};
TuningFile tuning_file();

// Whether it can progress UCG from inside its own calls.
bool has_progress_hook();

// ---- Between these two ----
void attach();
void detach();

// After posting work: until it ends, a host with a hook calls runtime::progress as it makes
// progress.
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
constexpr int misplaced_buffer = abi == Abi::openmpi ? MPI_ERR_ARG : MPI_ERR_BUFFER;

// Whether it is an error to give a reduction one buffer for both sides, without MPI_IN_PLACE.
bool refuses_alias(ucg_collective_t collective, MPI_Count count);

// Calls copy(first element, elements) for runs whose bytes an int can count, or of one element.
template <class Copy>
void in_runs(MPI_Count count, const Datatype& type, const Copy& copy) {
  const MPI_Count most = std::max<MPI_Count>(1, INT_MAX / type.size);
  for (MPI_Count first = 0; first < count; first += most)
    copy(first, static_cast<int>(std::min(most, count - first)));
}

}  // namespace ucg::mpi::host
