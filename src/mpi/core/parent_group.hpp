// How a communicator gets its group with no message: from a group that holds all of its members.
#pragma once

#include <ucg/ucg.h>

#include <cstdint>
#include <memory>

#include "mpi/abi/mpi.hpp"

namespace ucg::mpi {

class Communicator;

// A group that runs no collective itself. Communicators of its processes derive theirs from it.
class ParentGroup {
 public:
  // Collective, and waits for all members.
  explicit ParentGroup(MPI_Comm comm);
  ParentGroup(const ParentGroup&) = delete;
  ~ParentGroup();

  ucg_group_h group() const;
  MPI_Group members() const { return members_; }
  // Whether any member has a GPU or its runtime.
  bool may_have_devices() const { return may_have_devices_; }

 private:
  std::shared_ptr<Communicator> comm_;
  MPI_Group members_ = MPI_GROUP_NULL;
  bool may_have_devices_ = false;
};

// Fixed when a communicator is made, and the same on all of its ranks.
struct Derivation {
  std::shared_ptr<const ParentGroup> parent;  // null if the group needs an allgather
  uint64_t key = 0;
  bool has_parents_ranks = false;
};

}  // namespace ucg::mpi
