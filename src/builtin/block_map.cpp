#include "builtin/block_map.hpp"

#include <algorithm>
#include <cstring>

namespace ucg {
namespace {

constexpr auto input = static_cast<std::size_t>(Buffer::input);
constexpr auto output = static_cast<std::size_t>(Buffer::output);
constexpr auto scratch = static_cast<std::size_t>(Buffer::scratch);

const ucg_blocks_t& shared_blocks(const Operands& operands) {
  return traits_of(operands.collective).input_per_rank ? operands.input_blocks
                                                       : operands.output_blocks;
}

}  // namespace

void BlockMap::bind(const Plan& plan, const Operands& operands, std::uint64_t segment) {
  plan_ = &plan;
  operands_ = &operands;
  geometry_ = traits_of(operands.collective).geometry;
  grain_ = traits_of(operands.collective).reduces ? operands.element_size : 1;
  start_ = 0;
  extent_ = operands.count * operands.element_size;
  if (geometry_ == Geometry::shared_counts) bind_counts();
  if (geometry_ == Geometry::private_counts) extent_ = SIZE_MAX;

  window_ = extent_;
  if (segment != 0 && segment < extent_ && !plan.direct) {
    const std::size_t block = std::max<std::size_t>(segment / grain_, 1) * grain_;
    window_ = std::min(extent_, geometry_ == Geometry::split ? block * plan.blocks : block);
  }
  enter_segment();
  // No segment needs more than the first.
  if (plan.scratch_blocks > 0 && !plan.direct) base_[scratch] = {scratch_.reserve(scratch_bytes())};
}

void BlockMap::bind_counts() {
  const std::span counts(shared_blocks(*operands_).counts, plan_->members.layout.size());
  offsets_.resize(counts.size() + 1);
  for (std::size_t rank = 0; rank < counts.size(); ++rank)
    offsets_[rank + 1] = offsets_[rank] + counts[rank] * operands_->element_size;
  extent_ = std::ranges::max(counts) * operands_->element_size;
}

void BlockMap::enter_segment() {
  base_[input] = operands_->start_of(Buffer::input);
  base_[output] = operands_->start_of(Buffer::output);
  length_ = std::min(window_, extent_ - start_);
  regular_ = geometry_ != Geometry::shared_counts && geometry_ != Geometry::private_counts;
  if (!regular_) return;

  if (start_ != 0)
    for (const std::size_t buffer : {input, output})
      if (base_[buffer].address != nullptr) base_[buffer] = base_[buffer].slice(start_, 0);
  if (geometry_ == Geometry::equal) {
    stride_ = {extent_, extent_, length_};
    return;
  }
  if (plan_->blocks > 1) {
    const std::size_t elements = length_ / grain_;
    length_ = elements / plan_->blocks * grain_;
    longer_blocks_ = elements % plan_->blocks;
    regular_ = longer_blocks_ == 0;
  }
  stride_ = {length_, length_, length_};
}

std::size_t BlockMap::scratch_bytes() const {
  const std::size_t blocks = plan_->scratch_blocks;
  if (geometry_ == Geometry::shared_counts)
    return window_ < extent_ ? blocks * window_ : packed_offset(blocks);
  return blocks * (regular_ ? length_ : length_ + grain_);
}

Region BlockMap::locate_irregular(const Range& range) const {
  if (geometry_ == Geometry::private_counts)
    return operands_->displaced_block(range.buffer, range.first);
  if (geometry_ == Geometry::shared_counts) return locate_counted(range);
  const std::size_t first = split_offset(range.first);
  return base_[static_cast<std::size_t>(range.buffer)].slice(
      first, split_offset(range.first + range.count) - first);
}

Region BlockMap::locate_counted(const Range& range) const {
  const auto buffer = static_cast<std::size_t>(range.buffer);
  const ucg_blocks_t& blocks = buffer == input ? operands_->input_blocks : operands_->output_blocks;
  Region whole;
  if (buffer == scratch || (blocks.counts != nullptr && blocks.displacements == nullptr)) {
    const bool holds_windows = buffer == scratch && window_ < extent_;
    whole = base_[buffer].slice(holds_windows ? range.first * window_ : packed_offset(range.first),
                                packed_offset(range.end()) - packed_offset(range.first));
    if (window_ == extent_) return whole;
  } else {
    whole = operands_->displaced_block(range.buffer, range.first);
  }
  if (whole.size <= start_) return {};
  return whole.slice(buffer == scratch ? 0 : start_, std::min(whole.size - start_, window_));
}

std::size_t BlockMap::split_offset(std::size_t block) const {
  const std::size_t longer =
      block / plan_->blocks * longer_blocks_ + std::min(block % plan_->blocks, longer_blocks_);
  return block * length_ + longer * grain_;
}

std::size_t BlockMap::packed_offset(std::size_t block) const {
  const std::size_t ranks = offsets_.size() - 1;
  return block <= ranks ? offsets_[block]
                        : block / ranks * offsets_.back() + offsets_[block % ranks];
}

}  // namespace ucg
