// What differs between the ways into the core. The defaults use only standard MPI.
#pragma once

#include <ucs/type/status.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "mpi/abi/mpi.hpp"

namespace ucg::mpi {

// The allgather with which a group's members find each other. See ucg_allgather_t.
class Exchange {
 public:
  virtual ~Exchange() = default;
  virtual ucs_status_t start(const void* mine, void* all, size_t bytes) noexcept = 0;
  virtual ucs_status_t test() noexcept = 0;
  // Whether it can start between the user's calls and still be kept apart from them.
  virtual bool is_private() const = 0;
};

class Adapter {
 public:
  virtual std::unique_ptr<Exchange> exchange(MPI_Comm comm);

  // The rank that each process of `comm` has in the group of its ParentGroup, or MPI_UNDEFINED.
  // An intercommunicator's remote processes come after its local ones.
  virtual std::vector<uint32_t> ranks_in(MPI_Group parent, MPI_Comm comm) const;

  virtual bool has_threads() const { return false; }

  // Whether the host is shutting down, as far as the adapter can see.
  virtual bool is_finalizing() const { return false; }

  // A communicator of this process alone.
  virtual MPI_Comm self() const { return MPI_COMM_SELF; }

  // This process's place in its job, for a program that has only Sessions.
  struct JobRank {
    int rank = 0, ranks = 0;
  };
  virtual JobRank job_rank_without_world() const { return {}; }

  // Whether a derived type may be used to communicate.
  virtual bool accepts(MPI_Datatype /*type*/) const { return true; }

  // Whether MPI_Type_get_envelope works on the type. It may not on one that the host has made.
  virtual bool has_envelope(MPI_Datatype /*type*/) const { return true; }

  // Whether some ranks may be spared a call that moves no data, so that all must skip it.
  virtual bool skips_empty_calls() const { return false; }

  // Keep an object usable for a request, even after the user frees it.
  virtual void hold_type(MPI_Datatype /*type*/) {}
  virtual void hold_op(MPI_Op /*op*/) {}
  virtual void release_type(MPI_Datatype /*type*/) noexcept {}
  virtual void release_op(MPI_Op /*op*/) noexcept {}
};

}  // namespace ucg::mpi
