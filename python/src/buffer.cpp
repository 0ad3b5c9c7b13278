#include "buffer.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "group.hpp"

namespace ucg_torch {
namespace {

std::shared_ptr<ucg_datatype> datatype_of(const ucg_run_t& run, std::ptrdiff_t extent) {
  ucg_datatype_h datatype = nullptr;
  if (const ucs_status_t status = ucg_datatype_create(&run, 1, extent, &datatype); status != UCS_OK)
    fail("describing a tensor's strides", status);
  return {datatype, ucg_datatype_destroy};
}

// Each dimension is a run of the one after it. UCG joins those that leave no gap.
std::shared_ptr<ucg_datatype> datatype_of_slice(const at::Tensor& tensor) {
  const auto stride = [&tensor](std::int64_t dimension) {
    return tensor.stride(dimension) * tensor.element_size();
  };
  std::shared_ptr<ucg_datatype> slice =
      datatype_of({0, 1, 0, tensor.itemsize(), nullptr}, stride(tensor.dim() - 1));
  for (std::int64_t dimension = tensor.dim() - 1; dimension > 0; --dimension) {
    const auto count = static_cast<std::size_t>(tensor.size(dimension));
    slice = datatype_of({0, count, stride(dimension), 0, slice.get()}, stride(dimension - 1));
  }
  return slice;
}

std::uintptr_t number_of(const std::byte* address) {
  return std::bit_cast<std::uintptr_t>(address);
}

}  // namespace

Buffer::Buffer(at::Tensor tensor, Access access) : tensor_(std::move(tensor)) {
  TORCH_CHECK_NOT_IMPLEMENTED(tensor_.is_cpu(), "ucg takes only tensors on the CPU, not on ",
                              tensor_.device());
  TORCH_CHECK_NOT_IMPLEMENTED(tensor_.layout() == at::kStrided, "ucg takes no tensor with layout ",
                              tensor_.layout());
  TORCH_CHECK_NOT_IMPLEMENTED(!tensor_.is_quantized() && !tensor_.is_nested(),
                              "ucg takes no quantized or nested tensor");
  TORCH_CHECK_NOT_IMPLEMENTED(!tensor_.is_conj() && !tensor_.is_neg(),
                              "ucg takes no conjugate or negative view; resolve it first");
  if (tensor_.numel() == 0) return;
  address_ = static_cast<std::byte*>(access == Access::write
                                         ? tensor_.mutable_data_ptr()
                                         : const_cast<void*>(tensor_.const_data_ptr()));
  std::int64_t last = 0;
  for (std::int64_t dimension = 0; dimension < tensor_.dim(); ++dimension) {
    const std::int64_t steps = tensor_.size(dimension) - 1;
    TORCH_CHECK_VALUE(access == Access::read || steps == 0 || tensor_.stride(dimension) != 0,
                      "ucg cannot write to an expanded tensor, whose elements share memory");
    last += steps * tensor_.stride(dimension);
  }
  span_ = (last + 1) * tensor_.itemsize();
  // FSDP frees a tensor's storage and keeps its sizes.
  TORCH_CHECK_VALUE(
      (tensor_.storage_offset() * tensor_.itemsize()) + span_ <= tensor_.storage().nbytes(),
      "ucg has been given a tensor that is larger than its storage");
  if (!tensor_.is_contiguous()) datatype_ = datatype_of_slice(tensor_);
}

bool Buffer::overlaps(const Buffer& other) const {
  return number_of(address_) < number_of(other.address_) + other.span_ &&
         number_of(other.address_) < number_of(address_) + span_;
}

Blocks::Blocks(const std::vector<Buffer>& buffers) {
  for (const Buffer& buffer : buffers) {
    if (base == nullptr) base = buffer.address();
    counts.push_back(buffer.bytes());
    displacements.push_back(
        static_cast<std::ptrdiff_t>(number_of(buffer.address()) - number_of(base)));
    datatypes.push_back(buffer.datatype());
  }
}

Blocks::Blocks(const Buffer& buffer, at::IntArrayRef sizes, int ranks)
    : base(buffer.address()), datatypes(ranks, buffer.datatype()) {
  const at::Tensor& tensor = buffer.tensor();
  const std::int64_t slices = tensor.size(0);
  const std::size_t slice_bytes = slices > 0 ? buffer.bytes() / slices : 0;
  TORCH_CHECK_VALUE(sizes.empty() ? slices % ranks == 0
                                  : std::ssize(sizes) == ranks && std::ranges::min(sizes) >= 0 &&
                                        std::reduce(sizes.begin(), sizes.end()) == slices,
                    "ucg cannot split ", slices, " rows among ", ranks, " ranks by the sizes ",
                    sizes);
  std::int64_t first = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    const std::int64_t size = sizes.empty() ? slices / ranks : sizes[rank];
    counts.push_back(size * slice_bytes);
    displacements.push_back(first * tensor.stride(0) * tensor.element_size());
    first += size;
  }
}

}  // namespace ucg_torch
