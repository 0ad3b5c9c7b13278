// Set-up's allgather on the PML, under tags that nothing else uses. Unlike MPI_Iallgather it takes
// no place in the order of the communicator's collectives, so it cannot cross the ones that
// MPI_Comm_idup starts from inside the progress engine.
#pragma once

#include <array>
#include <span>

#include "mpi/core/adapter.hpp"

namespace ucg::mpi {

// Bruck's algorithm: each step multiplies the run of blocks that a rank holds, starting at its own.
class PmlAllgather final : public Exchange {
 public:
  explicit PmlAllgather(MPI_Comm comm);
  PmlAllgather(const PmlAllgather&) = delete;
  ~PmlAllgather() override;

  ucs_status_t start(const void* mine, void* all, size_t bytes) noexcept override;
  ucs_status_t test() noexcept override;
  bool is_private() const override { return true; }

 private:
  // A few ranks need only one step. Among many, each further peer would cost the host a connection.
  static constexpr int few_ranks = 8;
  int radix() const { return size_ <= few_ranks ? size_ : 2; }

  ucs_status_t start_step();

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
  int tag_ = 0;
  int held_ = 0;
  size_t block_ = 0;
  std::span<std::byte> all_;
  std::array<MPI_Request, 2 * (size_t{few_ranks} - 1)> room_ = {};
  std::span<MPI_Request> requests_;
};

}  // namespace ucg::mpi
