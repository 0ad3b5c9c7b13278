// One rank's buffers for one collective of one size: what goes in, and what must come out.
#pragma once

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>
#include <optional>

#include "algorithms/collective.hpp"
#include "tools/perf/pattern.hpp"

namespace ucg::perf {

// Page-aligned, and touched.
class Pages {
 public:
  explicit Pages(std::size_t bytes);

  std::span<std::byte> bytes() const { return {memory_.get(), size_}; }

 private:
  std::unique_ptr<std::byte, decltype(&std::free)> memory_;
  std::size_t size_;
};

struct Shape {
  Collective collective;
  ucg_type_t type;
  ucg_op_t op;
  std::size_t count;  // of the vector, or of one rank's block; the v-collectives' blocks are equal
  unsigned rank;
  unsigned ranks;
  std::optional<unsigned> fixed_root;

  // The fewest calls in which each root takes as many turns as the others, in all but large jobs.
  std::uint64_t round_of_roots() const {
    return traits_of(collective).rooted && !fixed_root ? std::min(ranks, 32U) : 1;
  }

  // The calls that fill a batch, in whole rounds. Ask again after each batch: other work may have
  // stalled the one that was timed, and a batch of few calls times little but its start.
  std::uint64_t calls_in_batch(double batch_microseconds, double call_microseconds) const {
    const std::uint64_t round = round_of_roots();
    const double fitting = batch_microseconds / std::max(call_microseconds, 1e-3);
    return (static_cast<std::uint64_t>(fitting) / round + 1) * round;
  }
};

// The largest size that can be timed, since the calls' counts and displacements are ints.
inline std::uint64_t most_bytes(Collective collective, unsigned ranks) {
  const CollectiveTraits& traits = traits_of(collective);
  if (traits.geometry == Geometry::none) return UINT64_MAX;
  return INT_MAX / (traits.input_per_rank || traits.output_per_rank ? ranks : 1);
}

class Workload {
 public:
  explicit Workload(const Shape& shape);

  const Shape& shape() const { return shape_; }
  std::size_t block_bytes() const;
  // What the busiest rank must at least write.
  std::size_t output_bytes() const { return output_.bytes().size(); }
  void* input() const { return input_.bytes().data(); }  // also Bcast's one buffer
  void* output() const { return output_.bytes().data(); }
  unsigned root() const { return root_; }

  // Rewrites the input and passes the root on, as a program would between two calls.
  void next_turn();
  void spoil_output();
  bool result_is_right() const;

 private:
  Pattern folded(unsigned first, unsigned end) const;

  Shape shape_;
  Pages input_, output_;
  Pattern own_;
  std::uint64_t turn_ = 0;
  unsigned root_ = shape_.fixed_root.value_or(0);
};

}  // namespace ucg::perf
