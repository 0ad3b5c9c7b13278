// A collective on an intercommunicator, as up to three on the groups of its Bridge.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "mpi/core/bridge.hpp"
#include "mpi/core/call.hpp"
#include "mpi/core/datatype.hpp"
#include "util/storage.hpp"

namespace ucg::mpi {

class InterCall {
 public:
  struct Stage {
    Communicator* comm;
    MpiCall call;
  };

  // Null unless all ranks are to leave the call to the host.
  static const char* reason_for_host(const MpiCall& call);

  // The stages run one after another, and point into this object. A stage finds wrong arguments,
  // except for a wrong root and MPI_IN_PLACE, at which this throws MpiError.
  std::span<const Stage> plan(Bridge& bridge, const MpiCall& call);

  size_t memory() const;

 private:
  // A side of a call with a block for each member of a group.
  class Blocks {
   public:
    // All are empty.
    void reset(int members);
    // Those from `first` on become the user's `count` blocks, or else all the user's one block.
    void take(const Side& side, bool is_per_rank, int first, int count);
    Side side(const Side& users) const;
    size_t memory() const { return counts_.capacity() * 3 * sizeof(MPI_Count); }

   private:
    std::vector<MPI_Count> counts_, displacements_;
    std::vector<MPI_Datatype> types_;
  };

  void plan_rooted(Bridge& bridge, const MpiCall& call);
  void plan_exchange(Bridge& bridge, const MpiCall& call);
  void plan_reduce(Bridge& bridge, const MpiCall& call);
  void plan_reduction_for_all(Bridge& bridge, const MpiCall& call);
  Side reduce_on_own_side(Bridge& bridge, const MpiCall& call, MPI_Count count);

  std::vector<Stage> stages_;
  Blocks send_, recv_, shares_;
  Storage own_result_, others_result_;
};

}  // namespace ucg::mpi
