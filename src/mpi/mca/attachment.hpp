// What the core keeps for each of Open MPI's communicators.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "mpi/core/communicator.hpp"
#include "mpi/mca/shim.h"

namespace ucg::mpi {

// From the end of MPI_Init until MPI_Finalize has run the user's callbacks.
inline bool is_serving = false;

}  // namespace ucg::mpi

struct ucg_mca_attachment {
  // Null if there is no memory. Modules are enabled before MPI may be called, hence the delay.
  ucg::mpi::Communicator* communicator() noexcept {
    return comm ? comm.get() : make_communicator();
  }
  ucg::mpi::Communicator* make_communicator() noexcept;

  MPI_Comm handle;
  ucg::mpi::HintStrings hints;
  std::optional<uint64_t> key;  // if its group derives from the world's
  bool has_worlds_ranks = false;
  std::shared_ptr<ucg::mpi::Communicator> comm;
};
