// A tensor as a buffer of the C API. One with gaps gets a datatype, and so needs no copy.
#pragma once

#include <ATen/core/Tensor.h>
#include <ucg/ucg.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace ucg_torch {

class Buffer {
 public:
  enum class Access : std::uint8_t { read, write };

  // Throws if UCG cannot use the tensor so.
  Buffer(at::Tensor tensor, Access access);

  const at::Tensor& tensor() const { return tensor_; }
  std::byte* address() const { return address_; }
  std::size_t bytes() const { return tensor_.nbytes(); }
  // Null without gaps. Its instances are the tensor's slices along the first dimension.
  ucg_datatype_h datatype() const { return datatype_.get(); }
  // Whether the two have memory in common, counting their gaps.
  bool overlaps(const Buffer& other) const;

 private:
  at::Tensor tensor_;
  std::byte* address_ = nullptr;
  std::size_t span_ = 0;
  std::shared_ptr<ucg_datatype> datatype_;
};

// One block for each rank, in bytes.
struct Blocks {
  Blocks() = default;
  // Each is a tensor, wherever those lie.
  explicit Blocks(const std::vector<Buffer>& buffers);
  // Each has so many slices of one tensor. With no sizes, they are equal.
  Blocks(const Buffer& buffer, at::IntArrayRef sizes, int ranks);

  std::byte* base = nullptr;
  std::vector<std::size_t> counts;
  std::vector<std::ptrdiff_t> displacements;
  std::vector<ucg_datatype_h> datatypes;
};

}  // namespace ucg_torch
