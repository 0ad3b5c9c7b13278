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
  // Moves to the call's first segment. `segment` is as in Choice.
  void bind(const Plan& plan, const Operands& operands, std::uint64_t segment);
  // Returns false if there is none.
  bool next_segment() {
    if (extent_ - start_ <= window_) return false;
    start_ += window_;
    enter_segment();
    return true;
  }

  Region locate(const Range& range) const {
    if (!regular_) return locate_irregular(range);
    const auto buffer = static_cast<std::size_t>(range.buffer);
    return base_[buffer].slice(range.first * stride_[buffer], range.count * length_);
  }

  // Roughly, and 0 if the lengths of blocks are private.
  std::size_t output_bytes() const {
    if (geometry_ == Geometry::private_counts) return 0;
    const bool per_rank = traits_of(operands_->collective).output_per_rank;
    return per_rank ? extent_ * plan_->members.layout.size() : extent_;
  }

  void trim() { scratch_.trim(); }

 private:
  void bind_counts();
  void enter_segment();
  std::size_t scratch_bytes() const;
  Region locate_irregular(const Range& range) const;
  Region locate_counted(const Range& range) const;
  std::size_t split_offset(std::size_t block) const;
  std::size_t packed_offset(std::size_t block) const;

  // By Buffer. The input is never written.
  std::array<Region, 3> base_{};
  std::array<std::size_t, 3> stride_{};
  std::size_t length_ = 0;  // of one block in this segment; the shorter ones if they differ
  bool regular_ = true;     // all blocks have that length

  const Plan* plan_ = nullptr;
  const Operands* operands_ = nullptr;
  Geometry geometry_ = Geometry::none;
  std::size_t grain_ = 1;  // what is never cut: members share a type only in a reduction
  // A segment is bytes [start, start + window) of the vector, or else of every block. The extent is
  // the length of the vector, or of the longest block.
  std::size_t extent_ = 0, start_ = 0, window_ = 0;
  std::size_t longer_blocks_ = 0;     // of a split vector: they hold one more element
  std::vector<std::size_t> offsets_;  // of shared counts laid end to end, and then their total
  Storage scratch_;
};

}  // namespace ucg
