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

void BlockMap::bind(const Plan& plan, const Operands& operands, Segmenting segmenting,
                    std::size_t first) {
  plan_ = &plan;
  operands_ = &operands;
  geometry_ = traits_of(operands.collective).geometry;
  grain_ = traits_of(operands.collective).reduces ? operands.element_size : 1;
  std::size_t extent = operands.count * operands.element_size;
  if (geometry_ == Geometry::shared_counts) extent = bind_counts();
  if (geometry_ == Geometry::private_counts) extent = SIZE_MAX;

  segments_ = Segments(extent, grain_, plan.direct ? 0 : segmenting.bytes, plan.blocks);
  step_ = segmenting.in_flight;
  enter_segment(first);
  // No later segment needs more.
  if (plan.scratch_blocks > 0 && !plan.direct) base_[scratch] = {scratch_.reserve(scratch_bytes())};
}

// Returns the length of the longest block.
std::size_t BlockMap::bind_counts() {
  const std::span counts(shared_blocks(*operands_).counts, plan_->members.layout.size());
  offsets_.resize(counts.size() + 1);
  for (std::size_t rank = 0; rank < counts.size(); ++rank)
    offsets_[rank + 1] = offsets_[rank] + counts[rank] * operands_->element_size;
  return std::ranges::max(counts) * operands_->element_size;
}

void BlockMap::enter_segment(std::size_t segment) {
  segment_ = segment;
  base_[input] = operands_->start_of(Buffer::input);
  base_[output] = operands_->start_of(Buffer::output);
  split_ = SplitBlocks(segments_.length(segment), grain_, plan_->blocks);
  regular_ = geometry_ != Geometry::shared_counts && geometry_ != Geometry::private_counts;
  if (!regular_) return;

  if (segment != 0)
    for (const std::size_t buffer : {input, output})
      if (base_[buffer].address != nullptr)
        base_[buffer] = base_[buffer].slice(segment * segments_.window, 0);
  regular_ = split_.longer == 0;
  const std::size_t stride = geometry_ == Geometry::equal ? segments_.extent : split_.length;
  stride_ = {stride, stride, split_.length};
}

std::size_t BlockMap::scratch_bytes() const {
  const std::size_t blocks = plan_->scratch_blocks;
  if (geometry_ == Geometry::shared_counts)
    return segments_.count > 1 ? blocks * segments_.window : packed_offset(blocks);
  return blocks * (regular_ ? split_.length : split_.length + grain_);
}

Region BlockMap::locate_irregular(const Range& range) const {
  if (geometry_ == Geometry::private_counts)
    return operands_->displaced_block(range.buffer, range.first);
  if (geometry_ == Geometry::shared_counts) return locate_counted(range);
  const std::size_t first = split_.offset(range.first);
  return base_[static_cast<std::size_t>(range.buffer)].slice(first,
                                                             split_.offset(range.end()) - first);
}

Region BlockMap::locate_counted(const Range& range) const {
  const auto buffer = static_cast<std::size_t>(range.buffer);
  const ucg_blocks_t& blocks = buffer == input ? operands_->input_blocks : operands_->output_blocks;
  const std::size_t window = segments_.window;
  Region whole;
  if (buffer == scratch || (blocks.counts != nullptr && blocks.displacements == nullptr)) {
    const bool holds_windows = buffer == scratch && segments_.count > 1;
    whole = base_[buffer].slice(holds_windows ? range.first * window : packed_offset(range.first),
                                packed_offset(range.end()) - packed_offset(range.first));
    if (segments_.count == 1) return whole;
  } else {
    whole = operands_->displaced_block(range.buffer, range.first);
  }
  const std::size_t start = segment_ * window;
  if (whole.size <= start) return {};
  return whole.slice(buffer == scratch ? 0 : start, std::min(whole.size - start, window));
}

std::size_t BlockMap::packed_offset(std::size_t block) const {
  const std::size_t ranks = offsets_.size() - 1;
  return block <= ranks ? offsets_[block]
                        : block / ranks * offsets_.back() + offsets_[block % ranks];
}

}  // namespace ucg
