// Gives a schedule's blocks their addresses, for one call and one segment at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "builtin/module.hpp"
#include "builtin/plan.hpp"
#include "util/storage.hpp"

namespace ucg {

class BlockMap {
 public:
  // Moves to the segment `first`.
  void bind(const Plan& plan, const Operands& operands, Segmenting segmenting, std::size_t first);
  std::size_t segments() const { return segments_.count; }
  // Skips those that are in flight beside this one. Returns false if there is none.
  bool next_segment() {
    if (segment_ + step_ >= segments_.count) return false;
    enter_segment(segment_ + step_);
    return true;
  }

  Region locate(const Range& range) const {
    if (!regular_) return locate_irregular(range);
    const auto buffer = static_cast<std::size_t>(range.buffer);
    return base_[buffer].slice(range.first * stride_[buffer], range.count * split_.length);
  }

  // Roughly, and 0 if the lengths of blocks are private.
  std::size_t output_bytes() const {
    if (geometry_ == Geometry::private_counts) return 0;
    const bool per_rank = traits_of(operands_->collective).output_per_rank;
    return per_rank ? segments_.extent * plan_->members.layout.size() : segments_.extent;
  }

  void trim() { scratch_.trim(); }

 private:
  std::size_t bind_counts();
  void enter_segment(std::size_t segment);
  std::size_t scratch_bytes() const;
  Region locate_irregular(const Range& range) const;
  Region locate_counted(const Range& range) const;
  std::size_t packed_offset(std::size_t block) const;

  // By Buffer. The input is never written.
  std::array<Region, 3> base_{};
  std::array<std::size_t, 3> stride_{};
  SplitBlocks split_;    // of this segment; one block unless there is a vector
  bool regular_ = true;  // all blocks have its length

  const Plan* plan_ = nullptr;
  const Operands* operands_ = nullptr;
  Geometry geometry_ = Geometry::none;
  std::size_t grain_ = 1;  // what is never cut: members share a type only in a reduction
  Segments segments_;      // of the vector, or of the longest block
  std::size_t segment_ = 0, step_ = 1;
  std::vector<std::size_t> offsets_;  // of shared counts laid end to end, and then their total
  Storage scratch_;
};

}  // namespace ucg
