// What the core keeps for each of Open MPI's communicators.
#pragma once

#include <memory>

#include "mpi/core/communicator.hpp"
#include "mpi/mca/shim.h"

struct ucg_mca_attachment {
  // Null if there is no memory. Modules are enabled before MPI may be called, hence the delay.
  ucg::mpi::Communicator* communicator() noexcept {
    return comm ? comm.get() : make_communicator();
  }
  ucg::mpi::Communicator* make_communicator() noexcept;

  MPI_Comm handle;
  ucg::mpi::Hints hints;
  std::shared_ptr<ucg::mpi::Communicator> comm;
};
