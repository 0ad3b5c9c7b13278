// A communicator's own choice of algorithms.
#pragma once

#include <ucg/types.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "mpi/abi/mpi.hpp"

namespace ucg::mpi {

using HintStrings = std::map<ucg_collective_t, std::string>;

// The collective that an info key such as "ucg_allreduce_algorithm" is about.
std::optional<ucg_collective_t> collective_of_key(std::string_view key);

// The hints in `info`, over those in `hints`.
HintStrings read_info(MPI_Info info, HintStrings hints = {});

// Under Open MPI, makes the MCA variables coll_ucg_<collective>_algorithm known.
void register_variables();

// What those variables hold now, for a new communicator.
HintStrings read_variables();

}  // namespace ucg::mpi
