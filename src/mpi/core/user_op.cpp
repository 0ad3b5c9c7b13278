#include "mpi/core/user_op.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"

namespace ucg::mpi {

ucg_user_op_t UserOp::bind(MPI_Op op, const Datatype& type, MPI_Count count) {
  op_ = op;
  type_ = &type;
  run_ = INT_MAX;
  if (!type.is_contiguous() && count > 0) {
    constexpr MPI_Count cache_bytes = 64 << 10;
    constexpr MPI_Count alignment = Storage::alignment;
    const bool may_overlap = type.extent < type.true_extent;
    run_ = may_overlap ? 1 : std::clamp<MPI_Count>(cache_bytes / type.extent, 1, count);
    // The origin is aligned, as the user's own would be, wherever the data start.
    const MPI_Count lead = type.true_lb & (alignment - 1);
    const MPI_Count span = lead + (run_ - 1) * type.extent + type.true_extent;
    const MPI_Count half = (span + alignment - 1) / alignment * alignment;
    laid_out_left_ = displaced(scratch_.reserve(2 * half), lead - type.true_lb);
    laid_out_right_ = displaced(laid_out_left_, half);
  }
  int commutative = 0;
  check(PMPI_Op_commutative(op, &commutative));
  const auto callback = [](const void* left, void* right, size_t elements, void* arg) {
    auto& self = *static_cast<UserOp*>(arg);
    if (self.error_ != MPI_SUCCESS) return;
    self.error_ = guarded([&] { self.combine(left, right, static_cast<MPI_Count>(elements)); });
  };
  return {callback, this, commutative};
}

int UserOp::take_error() { return std::exchange(error_, MPI_SUCCESS); }

void UserOp::combine(const void* left, void* right, MPI_Count count) const {
  const Datatype& type = *type_;
  for (MPI_Count first = 0; first < count; first += run_) {
    const int run = static_cast<int>(std::min(run_, count - first));
    const void* from = displaced(left, first * type.size);
    void* into = displaced(right, first * type.size);
    if (type.is_contiguous()) {
      check(host::reduce_local(displaced(from, -type.true_lb), displaced(into, -type.true_lb), run,
                               type.handle, op_));
    } else {
      host::unpack(from, laid_out_left_, run, type);
      host::unpack(into, laid_out_right_, run, type);
      check(host::reduce_local(laid_out_left_, laid_out_right_, run, type.handle, op_));
      host::pack(laid_out_right_, run, type, into);
    }
  }
}

}  // namespace ucg::mpi
