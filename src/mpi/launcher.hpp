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

}  // namespace ucg::mpi
