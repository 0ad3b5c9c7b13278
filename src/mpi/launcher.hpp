// Which MPI started this process, as far as its environment tells.
#pragma once

#include <cstdlib>
#include <string_view>

namespace ucg::mpi {

// "openmpi", "mpich", or empty without a launcher or under one that serves any MPI.
inline std::string_view launching_mpi() {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) return "openmpi";
  if (std::getenv("MPI_LOCALNRANKS") != nullptr) return "mpich";
  return {};
}

// 0 if the launcher does not tell. Slurm's is a list, whose first number will do.
inline unsigned ranks_on_node() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE",
                           "SLURM_STEP_TASKS_PER_NODE"})
    if (const char* value = std::getenv(name)) return std::strtoul(value, nullptr, 10);
  return 0;
}

}  // namespace ucg::mpi
