// The settings and the placement of ranks, as the engine sees them in this job.
#pragma once

#include <span>
#include <vector>

#include "mpi/abi/mpi.hpp"
#include "topo/locality.hpp"
#include "ucg/config/settings.hpp"

namespace ucg::tune {

const Settings& job_settings();

struct Member {
  Locality locality;
  Place place;  // which may be simulated
};

// Collective.
std::vector<Member> members_of(MPI_Comm comm);
Layout layout_of(std::span<const Member> members);

}  // namespace ucg::tune
