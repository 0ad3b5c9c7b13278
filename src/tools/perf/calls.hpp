// A workload's collective, as a call to the host MPI or through UCG's adapter.
#pragma once

#include <vector>

#include "mpi/abi/mpi.hpp"
#include "mpi/direct.hpp"
#include "tools/perf/workload.hpp"

namespace ucg::perf {

class Calls {
 public:
  explicit Calls(const Workload& workload);

  // With a request, it only starts the call.
  void on_host(MPI_Comm all = MPI_COMM_WORLD, MPI_Request* request = nullptr) const;
  // Throws std::runtime_error if UCG fails the call. `ucg` was made from `all`.
  void on_ucg(mpi::Direct& ucg, MPI_Comm all = MPI_COMM_WORLD);

 private:
  const Workload& workload_;
  int count_;
  MPI_Datatype type_;
  MPI_Op op_;
  std::vector<int> counts_, offsets_;
  std::vector<MPI_Datatype> types_;
  mpi::MpiCall call_;
};

}  // namespace ucg::perf
