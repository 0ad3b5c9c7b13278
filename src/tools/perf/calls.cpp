#include "tools/perf/calls.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

namespace ucg::perf {
namespace {

// Both in the order of ucg/types.h.
MPI_Datatype to_mpi(ucg_type_t type) {
  const std::array types = {MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T, MPI_INT8_T,
                            MPI_INT16_T, MPI_INT32_T,  MPI_INT64_T,  MPI_FLOAT,    MPI_DOUBLE};
  return types.at(type);
}

MPI_Op to_mpi(ucg_op_t op) {
  const std::array ops = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_LAND,
                          MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR};
  return ops.at(op);
}

std::runtime_error failure(Collective collective, int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  PMPI_Error_string(code, text.data(), &length);
  return std::runtime_error(
      fmt::format("UCG failed a call of {}: {}", traits_of(collective).name, text.data()));
}

}  // namespace

Calls::Calls(const Workload& workload)
    : workload_(workload),
      count_(static_cast<int>(workload.shape().count)),
      type_(to_mpi(workload.shape().type)),
      op_(to_mpi(workload.shape().op)),
      counts_(workload.shape().ranks, count_),
      types_(workload.shape().ranks, type_) {
  const Shape& shape = workload.shape();
  // Alltoallw alone has a type for each rank, and counts its displacements in bytes.
  const bool alltoallw = shape.collective == Collective::alltoallw;
  for (unsigned rank = 0; rank < shape.ranks; ++rank)
    offsets_.push_back(static_cast<int>(rank * (alltoallw ? workload.block_bytes() : shape.count)));

  const auto side = [&](const void* buffer) {
    return mpi::Side{buffer,         count_,          type_,
                     counts_.data(), offsets_.data(), alltoallw ? types_.data() : nullptr};
  };
  call_ = {
      .collective = static_cast<ucg_collective_t>(shape.collective),
      .send = side(workload.input()),
      .recv = side(shape.collective == Collective::bcast ? workload.input() : workload.output()),
      .op = op_};
}

void Calls::on_ucg(mpi::Direct& ucg, MPI_Comm all) {
  call_.root = static_cast<int>(workload_.root());
  const int code = ucg.run(call_);
  if (code == mpi::to_host)
    on_host(all);
  else if (code != MPI_SUCCESS)
    throw failure(workload_.shape().collective, code);
}

void Calls::on_host(MPI_Comm all, MPI_Request* request) const {
  void* in = workload_.input();
  void* out = workload_.output();
  const int n = count_;
  const int* ns = counts_.data();
  const int* at = offsets_.data();
  const MPI_Datatype* ts = types_.data();
  MPI_Datatype t = type_;
  const auto root = static_cast<int>(workload_.root());
  const auto call = [=](auto blocking, auto nonblocking, auto... arguments) {
    request == nullptr ? blocking(arguments..., all) : nonblocking(arguments..., all, request);
  };

  using enum Collective;
  switch (workload_.shape().collective) {
    case barrier: call(PMPI_Barrier, PMPI_Ibarrier); break;
    case bcast: call(PMPI_Bcast, PMPI_Ibcast, in, n, t, root); break;
    case allreduce: call(PMPI_Allreduce, PMPI_Iallreduce, in, out, n, t, op_); break;
    case reduce: call(PMPI_Reduce, PMPI_Ireduce, in, out, n, t, op_, root); break;
    case allgather: call(PMPI_Allgather, PMPI_Iallgather, in, n, t, out, n, t); break;
    case allgatherv: call(PMPI_Allgatherv, PMPI_Iallgatherv, in, n, t, out, ns, at, t); break;
    case alltoall: call(PMPI_Alltoall, PMPI_Ialltoall, in, n, t, out, n, t); break;
    case alltoallv: call(PMPI_Alltoallv, PMPI_Ialltoallv, in, ns, at, t, out, ns, at, t); break;
    case alltoallw: call(PMPI_Alltoallw, PMPI_Ialltoallw, in, ns, at, ts, out, ns, at, ts); break;
    case gather: call(PMPI_Gather, PMPI_Igather, in, n, t, out, n, t, root); break;
    case gatherv: call(PMPI_Gatherv, PMPI_Igatherv, in, n, t, out, ns, at, t, root); break;
    case scatter: call(PMPI_Scatter, PMPI_Iscatter, in, n, t, out, n, t, root); break;
    case scatterv: call(PMPI_Scatterv, PMPI_Iscatterv, in, ns, at, t, out, n, t, root); break;
    case reduce_scatter:
      call(PMPI_Reduce_scatter, PMPI_Ireduce_scatter, in, out, ns, t, op_);
      break;
    case reduce_scatter_block:
      call(PMPI_Reduce_scatter_block, PMPI_Ireduce_scatter_block, in, out, n, t, op_);
      break;
    case scan: call(PMPI_Scan, PMPI_Iscan, in, out, n, t, op_); break;
    case exscan: call(PMPI_Exscan, PMPI_Iexscan, in, out, n, t, op_); break;
  }
}

}  // namespace ucg::perf
