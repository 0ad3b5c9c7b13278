// UCG beside the host MPI, with no interposition: MPI_Allreduce stays the host's own, and the same
// call can be sent through the code that the adapters run. For one thread.
//
//   Direct ucg(MPI_COMM_WORLD);
//   ucg.run({.collective = UCG_ALLREDUCE, .send = {.buffer = in},
//            .recv = {.buffer = out, .count = 8, .type = MPI_INT}, .op = MPI_SUM});
//   shut_down();
//   MPI_Finalize();
#pragma once

#include <ucg/ucg.h>

#include <memory>

#include "mpi/core/call.hpp"

namespace ucg::mpi {

class Communicator;

class Direct {
 public:
  // Collective: sets up the group.
  explicit Direct(MPI_Comm comm);

  // Runs a blocking collective. Returns an MPI error code, or to_host if the host should run it.
  int run(const MpiCall& call);

  ucg_group_h group() const;

 private:
  std::shared_ptr<Communicator> comm_;
};

// Frees the engine, which writes the report. Call it after a barrier and before MPI_Finalize.
void shut_down();

}  // namespace ucg::mpi
