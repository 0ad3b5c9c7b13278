#include "calls.hpp"

#include <ATen/ops/cat.h>

#include <algorithm>
#include <optional>

namespace ucg_torch {
namespace {

using enum Buffer::Access;

ucg_type_t type_of(at::ScalarType type) {
  switch (type) {
    case at::kFloat: return UCG_TYPE_FLOAT;
    case at::kDouble: return UCG_TYPE_DOUBLE;
    case at::kHalf: return UCG_TYPE_FLOAT16;
    case at::kBFloat16: return UCG_TYPE_BFLOAT16;
    case at::kBool: return UCG_TYPE_BOOL;
    case at::kChar: return UCG_TYPE_INT8;
    case at::kShort: return UCG_TYPE_INT16;
    case at::kInt: return UCG_TYPE_INT32;
    case at::kLong: return UCG_TYPE_INT64;
    case at::kByte: return UCG_TYPE_UINT8;
    case at::kUInt16: return UCG_TYPE_UINT16;
    case at::kUInt32: return UCG_TYPE_UINT32;
    case at::kUInt64: return UCG_TYPE_UINT64;
    case at::kComplexFloat: return UCG_TYPE_FLOAT_COMPLEX;
    case at::kComplexDouble: return UCG_TYPE_DOUBLE_COMPLEX;
    default: TORCH_CHECK_NOT_IMPLEMENTED(false, "ucg cannot reduce tensors of ", type);
  }
}

ucg_op_t op_of(const c10d::ReduceOp& op, at::ScalarType type) {
  const auto only_if = [type](bool applies, const char* name, ucg_op_t its_op) {
    TORCH_CHECK_NOT_IMPLEMENTED(applies, "ucg has no ReduceOp.", name, " for tensors of ", type);
    return its_op;
  };
  const bool is_integral = at::isIntegralType(type, true);
  switch (op.op_) {
    case c10d::ReduceOp::SUM: return UCG_OP_SUM;
    case c10d::ReduceOp::PRODUCT: return UCG_OP_PROD;
    case c10d::ReduceOp::AVG: return only_if(!is_integral, "AVG", UCG_OP_AVG);
    case c10d::ReduceOp::MIN: return only_if(!at::isComplexType(type), "MIN", UCG_OP_MIN);
    case c10d::ReduceOp::MAX: return only_if(!at::isComplexType(type), "MAX", UCG_OP_MAX);
    case c10d::ReduceOp::BAND: return only_if(is_integral, "BAND", UCG_OP_BAND);
    case c10d::ReduceOp::BOR: return only_if(is_integral, "BOR", UCG_OP_BOR);
    case c10d::ReduceOp::BXOR: return only_if(is_integral, "BXOR", UCG_OP_BXOR);
    default: return only_if(false, "PREMUL_SUM", UCG_OP_LAST);
  }
}

// Gives a call its outputs and then its inputs. Data that is only moved counts in bytes.
class Maker {
 public:
  explicit Maker(ucg_collective_t collective) : call_(collective) {}

  Maker& root(std::int64_t root, int size) {
    TORCH_CHECK_VALUE(root >= 0 && root < size, "ucg: the root ", root, " is not in the group");
    call_.params.root = root;
    return *this;
  }

  Maker& output(const at::Tensor& tensor, Buffer::Access access = write) {
    const Buffer& buffer = call_.outputs.emplace_back(of_one_type(tensor), access);
    call_.params.recv_buffer = buffer.address();
    call_.params.recv_datatype = buffer.datatype();
    return *this;
  }
  Maker& input(const at::Tensor& tensor) {
    const Buffer& buffer = add_input(tensor);
    call_.params.send_buffer = buffer.address();
    call_.params.send_datatype = buffer.datatype();
    return *this;
  }
  Maker& in_place() {
    call_.params.flags = UCG_COLLECTIVE_FLAG_IN_PLACE;
    return *this;
  }

  Maker& outputs(const Calls::Tensors& tensors, int size) {
    for (const at::Tensor& tensor : one_for_each_rank(tensors, size))
      call_.outputs.emplace_back(of_one_type(tensor), write);
    return receive_blocks(Blocks(call_.outputs));
  }
  Maker& inputs(const Calls::Tensors& tensors, int size) {
    for (const at::Tensor& tensor : one_for_each_rank(tensors, size)) add_input(tensor);
    return send_blocks(Blocks(call_.inputs));
  }
  Maker& split(at::IntArrayRef output_sizes, at::IntArrayRef input_sizes, int size) {
    return receive_blocks(Blocks(call_.outputs.front(), output_sizes, size))
        .send_blocks(Blocks(call_.inputs.front(), input_sizes, size));
  }

  // These two take the vector, or this rank's block.
  Call moving(std::size_t bytes) {
    call_.params.count = bytes;
    return std::move(call_);
  }
  Call reducing(const at::Tensor& block, const c10d::ReduceOp& op) {
    call_.params.count = block.numel();
    call_.params.type = type_of(block.scalar_type());
    call_.params.op = op_of(op, block.scalar_type());
    call_.params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_OP;
    return std::move(call_);
  }

  // For the collectives in which only a message's two ends know its size.
  Maker& expect_whole_outputs() {
    call_.expected = call_.receive_blocks.counts;
    if (call_.expected.empty() && !call_.outputs.empty())
      call_.expected = {call_.outputs.front().bytes()};
    call_.received.resize(call_.expected.size());
    call_.params.received = call_.received.data();
    call_.params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_RECEIVED;
    return *this;
  }

 private:
  static at::TensorList one_for_each_rank(const Calls::Tensors& tensors, int size) {
    TORCH_CHECK_VALUE(std::ssize(tensors) == size, "ucg needs a tensor for each of ", size,
                      " ranks, but the list has ", tensors.size());
    return tensors;
  }

  at::Tensor of_one_type(at::Tensor tensor) {
    if (!type_) type_ = tensor.scalar_type();
    TORCH_CHECK_TYPE(tensor.scalar_type() == *type_, "ucg needs tensors of one type, but has ",
                     *type_, " and ", tensor.scalar_type());
    return tensor;
  }

  // The C API may write an output before it has read the input.
  const Buffer& add_input(const at::Tensor& tensor) {
    Buffer& input = call_.inputs.emplace_back(of_one_type(tensor), read);
    if (std::ranges::any_of(call_.outputs, [&](const Buffer& it) { return it.overlaps(input); }))
      input = Buffer(tensor.detach().clone(at::MemoryFormat::Contiguous), read);
    return input;
  }

  Maker& receive_blocks(Blocks blocks) {
    const Blocks& kept = call_.receive_blocks = std::move(blocks);
    call_.params.recv_buffer = kept.base;
    call_.params.recv_blocks = {kept.counts.data(), kept.displacements.data()};
    call_.params.recv_datatypes = kept.datatypes.data();
    call_.params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS;
    return *this;
  }
  Maker& send_blocks(Blocks blocks) {
    const Blocks& kept = call_.send_blocks = std::move(blocks);
    call_.params.send_buffer = kept.base;
    call_.params.send_blocks = {kept.counts.data(), kept.displacements.data()};
    call_.params.send_datatypes = kept.datatypes.data();
    call_.params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS;
    return *this;
  }

  Call call_;
  std::optional<at::ScalarType> type_;
};

void require_elements(const at::Tensor& tensor, std::int64_t elements, const char* role) {
  TORCH_CHECK_VALUE(tensor.numel() == elements, "ucg: ", role, " must have ", elements,
                    " elements, but has ", tensor.numel());
}

// As FSDP has it.
bool is_block_of(const at::Tensor& block, const at::Tensor& all, int rank) {
  return block.is_alias_of(all) && block.is_contiguous() && all.is_contiguous() &&
         block.scalar_type() == all.scalar_type() &&
         block.storage_offset() == all.storage_offset() + (rank * block.numel());
}

}  // namespace

Call::Call(ucg_collective_t collective) {
  params.field_mask = UCG_COLLECTIVE_PARAM_FIELD_FLAGS | UCG_COLLECTIVE_PARAM_FIELD_DATA |
                      UCG_COLLECTIVE_PARAM_FIELD_ROOT | UCG_COLLECTIVE_PARAM_FIELD_DATATYPES |
                      UCG_COLLECTIVE_PARAM_FIELD_BLOCK_DATATYPES;
  params.collective = collective;
  params.type = UCG_TYPE_UINT8;
}

Call Calls::broadcast(const at::Tensor& tensor, std::int64_t root) const {
  return Maker(UCG_BCAST)
      .root(root, size)
      .output(tensor, rank == root ? read : write)
      .moving(tensor.nbytes());
}

Call Calls::allreduce(const at::Tensor& tensor, const c10d::ReduceOp& op) {
  return Maker(UCG_ALLREDUCE).output(tensor).in_place().reducing(tensor, op);
}

Call Calls::reduce(const at::Tensor& tensor, const c10d::ReduceOp& op, std::int64_t root) const {
  Maker maker(UCG_REDUCE);
  rank == root ? maker.output(tensor).in_place() : maker.input(tensor);
  return maker.root(root, size).reducing(tensor, op);
}

Call Calls::allgather(const at::Tensor& output, const at::Tensor& input) const {
  require_elements(output, size * input.numel(), "the output of all_gather");
  Maker maker(UCG_ALLGATHER);
  maker.output(output);
  return (is_block_of(input, output, rank) ? maker.in_place() : maker.input(input))
      .moving(input.nbytes());
}

Call Calls::allgather(const Tensors& outputs, const at::Tensor& input) const {
  Call call = Maker(UCG_ALLGATHERV).outputs(outputs, size).input(input).moving(input.nbytes());
  require_elements(outputs[rank], input.numel(), "this rank's output of all_gather");
  return call;
}

Call Calls::gather(const Tensors& outputs, const at::Tensor& input, std::int64_t root) const {
  Maker maker(UCG_GATHERV);
  if (rank == root) maker.outputs(outputs, size).expect_whole_outputs();
  return maker.root(root, size).input(input).moving(input.nbytes());
}

Call Calls::scatter(const at::Tensor& output, const Tensors& inputs, std::int64_t root) const {
  Maker maker(UCG_SCATTERV);
  maker.root(root, size).output(output).expect_whole_outputs();
  if (rank == root) maker.inputs(inputs, size);
  return maker.moving(output.nbytes());
}

Call Calls::reduce_scatter(const at::Tensor& output, const at::Tensor& input,
                           const c10d::ReduceOp& op) const {
  require_elements(input, size * output.numel(), "the input of reduce_scatter");
  return Maker(UCG_REDUCE_SCATTER_BLOCK).output(output).input(input).reducing(output, op);
}

// The C API takes the blocks one after another.
Call Calls::reduce_scatter(const at::Tensor& output, const Tensors& inputs,
                           const c10d::ReduceOp& op) const {
  Maker(UCG_REDUCE_SCATTER).inputs(inputs, size);  // only checks them
  require_elements(output, inputs[rank].numel(), "the output of reduce_scatter");
  Tensors flat;
  for (const at::Tensor& input : inputs) flat.push_back(input.detach().flatten());
  Call call = Maker(UCG_REDUCE_SCATTER).output(output).input(at::cat(flat)).reducing(output, op);
  for (const at::Tensor& input : inputs) call.receive_blocks.counts.push_back(input.numel());
  call.params.recv_blocks.counts = call.receive_blocks.counts.data();
  call.params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS;
  return call;
}

Call Calls::alltoall(const at::Tensor& output, const at::Tensor& input,
                     at::IntArrayRef output_sizes, at::IntArrayRef input_sizes) const {
  if (!output_sizes.empty() || !input_sizes.empty())
    return Maker(UCG_ALLTOALLV)
        .output(output)
        .input(input)
        .split(output_sizes, input_sizes, size)
        .expect_whole_outputs()
        .moving(0);
  TORCH_CHECK_VALUE(input.size(0) % size == 0, "ucg cannot split ", input.size(0),
                    " rows equally among ", size, " ranks");
  require_elements(output, input.numel(), "the output of all_to_all");
  return Maker(UCG_ALLTOALL).output(output).input(input).moving(input.nbytes() / size);
}

Call Calls::alltoall(const Tensors& outputs, const Tensors& inputs) const {
  return Maker(UCG_ALLTOALLV)
      .outputs(outputs, size)
      .inputs(inputs, size)
      .expect_whole_outputs()
      .moving(0);
}

}  // namespace ucg_torch
