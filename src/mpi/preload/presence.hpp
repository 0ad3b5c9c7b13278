// Which ranks run on UCG. One that does not would never answer, and could not be told from one that
// is late. So each leaves a mark with the launcher, before the host's own start-up synchronises.
#pragma once

namespace ucg::mpi::presence {

// Before the host starts. Only the first call counts.
void announce();

// After MPI_Init. False if there is no launcher that can tell.
bool is_missing(int world_rank);

}  // namespace ucg::mpi::presence
