#include "mpi/mca/pml_allgather.hpp"

#include <algorithm>
#include <cstring>

#include "mpi/core/error.hpp"
#include "mpi/mca/shim.h"

namespace ucg::mpi {

PmlAllgather::PmlAllgather(MPI_Comm comm) : comm_(comm) {
  check(PMPI_Comm_rank(comm, &rank_));
  check(PMPI_Comm_size(comm, &size_));
  ucg_mca_retain(comm_);
}

PmlAllgather::~PmlAllgather() { ucg_mca_release(comm_); }

ucs_status_t PmlAllgather::start(const void* mine, void* all, size_t bytes) noexcept {
  // Open MPI's own collectives start at -10. No rank is more than one round ahead of another.
  tag_ = tag_ == -8 ? -9 : -8;
  held_ = 1;
  block_ = bytes;
  all_ = {static_cast<std::byte*>(all), bytes * size_};
  std::memmove(all, mine, bytes);
  return start_step();
}

ucs_status_t PmlAllgather::start_step() {
  if (held_ >= size_) {
    std::ranges::rotate(all_, all_.end() - static_cast<ptrdiff_t>(rank_ * block_));
    return UCS_OK;
  }
  requests_ = std::span(room_).first(2 * static_cast<size_t>(radix() - 1));
  MPI_Request* request = requests_.data();
  for (int distance = held_; distance < radix() * held_; distance += held_) {
    const size_t bytes = std::min(held_, size_ - distance) * block_;
    const int from = (rank_ + distance) % size_;
    const int to = (rank_ + size_ - distance) % size_;
    MPI_Request* receive = request++;
    MPI_Request* send = request++;
    if (ucg_mca_irecv(&all_[distance * block_], bytes, from, tag_, comm_, receive) != MPI_SUCCESS ||
        ucg_mca_isend(all_.data(), bytes, to, tag_, comm_, send) != MPI_SUCCESS)
      return UCS_ERR_IO_ERROR;
  }
  return UCS_INPROGRESS;
}

ucs_status_t PmlAllgather::test() noexcept {
  if (!std::ranges::all_of(requests_, ucg_mca_is_complete)) return UCS_INPROGRESS;
  for (MPI_Request& request : requests_) {
    if (ucg_mca_reap(&request) != MPI_SUCCESS) return UCS_ERR_IO_ERROR;
  }
  held_ *= radix();
  return start_step();
}

}  // namespace ucg::mpi
