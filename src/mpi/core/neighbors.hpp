// A rank's edges in a communicator's topology.
#pragma once

#include <ucg/ucg.h>

#include <optional>
#include <vector>

#include "mpi/abi/mpi.hpp"

namespace ucg::mpi {

struct Neighbors {
  // Nothing if it has no topology.
  static std::optional<Neighbors> of(MPI_Comm comm);

  // In the order in which they match.
  std::vector<ucg_edge_t> incoming() const;
  std::vector<ucg_edge_t> outgoing() const;

  // For each block. A rank may be MPI_PROC_NULL.
  std::vector<int> sources, destinations;
  bool is_cartesian = false;
};

}  // namespace ucg::mpi
