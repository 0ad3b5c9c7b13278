// c10d's collectives as calls of the C API. Making one checks its tensors, and starts nothing.
#pragma once

#include <ucg/ucg.h>

#include <cstddef>
#include <torch/csrc/distributed/c10d/Types.hpp>
#include <vector>

#include "buffer.hpp"

namespace ucg_torch {

// The parameters point into the other members, whose memory stays where it is when a call moves.
struct Call {
  explicit Call(ucg_collective_t collective = UCG_BARRIER);
  Call(Call&&) = default;
  Call& operator=(Call&&) = default;

  // The C API lets a message be shorter than its block, but c10d does not.
  bool has_received_all() const { return received == expected; }

  ucg_collective_params_t params{};
  std::vector<Buffer> inputs, outputs;
  Blocks send_blocks, receive_blocks;
  std::vector<std::size_t> received, expected;
};

// Makes the calls of one rank.
struct Calls {
  using Tensors = std::vector<at::Tensor>;

  Call broadcast(const at::Tensor& tensor, std::int64_t root) const;
  static Call allreduce(const at::Tensor& tensor, const c10d::ReduceOp& op);
  Call reduce(const at::Tensor& tensor, const c10d::ReduceOp& op, std::int64_t root) const;
  Call allgather(const at::Tensor& output, const at::Tensor& input) const;
  Call allgather(const Tensors& outputs, const at::Tensor& input) const;
  // In these two, only the root has a list.
  Call gather(const Tensors& outputs, const at::Tensor& input, std::int64_t root) const;
  Call scatter(const at::Tensor& output, const Tensors& inputs, std::int64_t root) const;
  Call reduce_scatter(const at::Tensor& output, const at::Tensor& input,
                      const c10d::ReduceOp& op) const;
  Call reduce_scatter(const at::Tensor& output, const Tensors& inputs,
                      const c10d::ReduceOp& op) const;
  Call alltoall(const at::Tensor& output, const at::Tensor& input, at::IntArrayRef output_sizes,
                at::IntArrayRef input_sizes) const;
  Call alltoall(const Tensors& outputs, const Tensors& inputs) const;

  int rank, size;
};

}  // namespace ucg_torch
