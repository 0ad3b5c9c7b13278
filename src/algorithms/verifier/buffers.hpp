// One rank's buffers, as the collective defines them, and what the verifier has put in them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "algorithms/registry.hpp"
#include "algorithms/verifier/expressions.hpp"

namespace ucg::verifier {

// What one block holds: an expression over ranks, applied to one block of each one's input.
struct Value {
  Expression expression = nothing;
  std::uint32_t block = 0;

  bool operator==(const Value&) const = default;
};

class Buffers {
 public:
  // Puts in the rank's input.
  Buffers(Collective collective, const ScheduleSpec& spec, const Schedule& schedule);

  bool holds(Range range) const;
  bool writable(Buffer buffer) const { return extent(buffer).writable; }
  // Blocks are equally long for every count exactly if these are equal, on any two ranks.
  std::uint64_t length_of(Buffer buffer, std::uint32_t block) const;
  // Where the rank must end up with a result, if anywhere.
  std::optional<Range> result() const { return result_; }

  // Numbers the blocks of all buffers in one series.
  std::size_t index_of(Range range) const { return extent(range.buffer).start + range.first; }
  std::size_t size() const { return values_.size(); }

  std::span<Value> operator[](Range range) {
    return {values_.data() + index_of(range), range.count};
  }
  std::span<const Value> operator[](Range range) const {
    return {values_.data() + index_of(range), range.count};
  }

 private:
  struct Extent {
    std::uint32_t blocks = 0;
    bool writable = false;
    std::size_t start = 0;
  };

  const Extent& extent(Buffer buffer) const { return extents_[static_cast<std::size_t>(buffer)]; }

  const CollectiveTraits* traits_;
  Rank rank_, ranks_;
  std::uint32_t blocks_;
  bool in_place_;
  std::array<Extent, 3> extents_;
  std::optional<Range> result_;
  std::vector<Value> values_;
};

bool equally_long(const Buffers& one, Range one_range, const Buffers& other, Range other_range);

}  // namespace ucg::verifier
