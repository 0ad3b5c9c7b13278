// An MPI communicator and its group.
#pragma once

#include <ucg/ucg.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "mpi/core/call.hpp"
#include "mpi/core/hints.hpp"
#include "mpi/core/neighbors.hpp"
#include "mpi/core/parent_group.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi {

class Bridge;

class Communicator : public std::enable_shared_from_this<Communicator> {
 public:
  explicit Communicator(MPI_Comm handle);
  // For a Bridge: with no handle, of these ranks of the parent, and with UCG's own choices alone.
  Communicator(Derivation derivation, const std::vector<uint32_t>& members, int rank);
  Communicator(const Communicator&) = delete;
  ~Communicator();

  MPI_Comm handle() const { return handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_inter() const { return inter_; }

  // Null until `join`.
  ucg_group_h group() const { return group_; }

  // These two are the same on all ranks.
  bool needs_set_up() const { return !derivation_.parent && size_ > 1; }
  bool may_have_devices() const {
    return derivation_.parent && derivation_.parent->may_have_devices();
  }
  struct DeviceState {
    bool has_runtime = false;
    uint64_t long_calls = 0;
  } device_state;
  const char* origin = nullptr;  // its constructor

  // Where the neighbourhood collectives run. Null until `join_neighbors`, and without a topology.
  Communicator* neighborhood() const { return neighborhood_.get(); }
  // Collective, like `join`.
  void join_neighbors(Form form);
  // Of a neighbourhood.
  const Neighbors& neighbors() const { return neighbors_; }

  // Of an intercommunicator. Null unless one parent group holds both of its sides.
  Bridge* bridge();

  // Comes before `join`, which otherwise needs an allgather.
  void set_derivation(Derivation derivation) { derivation_ = std::move(derivation); }

  // For each call in which all ranks make a new communicator from this one, in their common order.
  Derivation derive_child(bool has_same_ranks);

  // Collective, like the call of this form in which it runs. Makes the group if there is none.
  // It does not wait for set-up: the engine's call does, and knows the time limit.
  void join(Form form);
  void wait_for_set_up() const;

  // Collective.
  void add_hints(const HintStrings& hints);

  // The user has freed the communicator. Its requests may live on.
  void forget_handle();

 private:
  void derive_group(ucg_group_params_t params);
  void set_up_group(ucg_group_params_t params, Form form);
  void finish_set_up(ucs_status_t status);

  ucg_group_h group_ = nullptr;
  int rank_ = 0;
  int size_ = 0;
  bool inter_ = false, is_neighborhood_ = false;
  std::atomic<bool> setting_up_ = false;
  unsigned generation_ = 0;
  std::atomic<MPI_Comm> handle_;
  Derivation derivation_;
  uint64_t children_ = 0;
  HintStrings early_hints_;
  std::shared_ptr<Communicator> neighborhood_;
  Neighbors neighbors_;
  std::unique_ptr<Bridge> bridge_;
  // These two are set while set-up runs, which may be after the communicator is freed.
  std::unique_ptr<Exchange> exchange_;
  std::shared_ptr<Communicator> keep_alive_;
};

}  // namespace ucg::mpi
