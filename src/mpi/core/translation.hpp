// Any call, turned into the engine's parameters, with the copies that it needs on the way.
#pragma once

#include <ucg/ucg.h>

#include <algorithm>
#include <array>
#include <vector>

#include "mpi/core/buffer.hpp"
#include "mpi/core/user_op.hpp"

namespace ucg::mpi {

class Translation {
 public:
  enum class Verdict {
    ours,
    hosts,         // on every rank
    hosts_if_all,  // the two sides differ in size, which hosts forgive if they do on every rank
  };

  // Checks the arguments without touching data or peers. Throws MpiError if they are invalid.
  Verdict read(const MpiCall& call, const Communicator& comm);

  // What the report counts as the call's size.
  size_t bytes() const { return std::max(send_.block_bytes(), recv_.block_bytes()); }

  std::array<const UserBuffer*, 2> buffers() const { return {&send_, &recv_}; }
  bool copies_own_block() const { return copies_own_block_; }

  // Whether every rank can see that no rank has data.
  bool is_empty_everywhere() const;

  // Once the communicator has its group: where the engine finds everything.
  const ucg_collective_params_t& bind(const MpiCall& call, const Communicator& comm,
                                      Staging staging = Staging::if_needed);

  // Keep the types and the op that `before` and `after` use, whatever the user frees.
  void hold();
  void release() noexcept;

  // Around each run.
  void before() const;
  void after();

  // Explains that the rank's own block differs in size between the two sides.
  void complain_of_own_block() const;

  size_t memory() const;

 private:
  void read_edges(const MpiCall& call, const Communicator& comm);
  Verdict read_own_block(const MpiCall& call, const Role& role);
  bool copy_own_block();
  bool read_reduction(const MpiCall& call, Role& role);
  void bind_reduction(const MpiCall& call, const Communicator& comm);

  ucg_collective_params_t params_ = {};
  UserBuffer send_;
  UserBuffer recv_;
  int rank_ = 0;
  bool has_private_counts_ = false;
  bool recv_is_input_ = false;
  bool copies_own_block_ = false;  // at a root, instead of the engine
  size_t output_bytes_ = 0;

  const Datatype* reduced_type_ = nullptr;
  MPI_Op op_ = {};
  UserOp user_op_;
  std::vector<size_t> shares_;

  std::vector<MPI_Datatype> held_types_;
  bool holds_op_ = false;
};

}  // namespace ucg::mpi
