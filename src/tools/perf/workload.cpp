#include "tools/perf/workload.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "reduce/kernels.hpp"

namespace ucg::perf {

Pages::Pages(std::size_t bytes) : memory_(nullptr, std::free), size_(bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(page, (bytes / page + 1) * page)));
  if (!memory_) throw std::runtime_error(fmt::format("no memory for a buffer of {} bytes", bytes));
  std::ranges::fill(this->bytes(), std::byte{1});
}

Workload::Workload(const Shape& shape)
    : shape_(shape),
      input_(block_bytes() * (traits_of(shape.collective).input_per_rank ? shape.ranks : 1)),
      output_(block_bytes() * (traits_of(shape.collective).output_per_rank ? shape.ranks : 1)),
      own_(folded(shape.rank, shape.rank + 1)) {}

std::size_t Workload::block_bytes() const { return shape_.count * type_sizes[shape_.type]; }

Pattern Workload::folded(unsigned first, unsigned end) const {
  return {shape_.type, shape_.op, first, end};
}

void Workload::next_turn() {
  root_ = shape_.fixed_root.value_or(++turn_ % shape_.ranks);
  const CollectiveTraits& traits = traits_of(shape_.collective);
  const bool only_root_has_input = traits.rooted && traits.input_per_rank;
  if (!only_root_has_input || shape_.rank == root_) own_.write(input_.bytes(), turn_);
}

void Workload::spoil_output() { std::ranges::fill(output_.bytes(), std::byte{0x5A}); }

bool Workload::result_is_right() const {
  const CollectiveTraits& traits = traits_of(shape_.collective);
  const unsigned rank = shape_.rank;
  // Where inputs hold a block for each rank, this rank's result comes from its block of them.
  const std::uint64_t start = turn_ + (traits.input_per_rank ? rank * shape_.count : 0);
  const auto block_is = [&](unsigned block, const Pattern& expected) {
    return expected.matches(output_.bytes().subspan(block * block_bytes(), block_bytes()), start);
  };

  switch (shape_.collective) {
    case Collective::barrier: return true;
    case Collective::bcast: return folded(root_, root_ + 1).matches(input_.bytes(), start);
    case Collective::scatter:
    case Collective::scatterv: return block_is(0, folded(root_, root_ + 1));
    case Collective::scan: return block_is(0, folded(0, rank + 1));
    case Collective::exscan: return rank == 0 || block_is(0, folded(0, rank));
    default: break;
  }
  if (traits.rooted && rank != root_) return true;
  if (traits.reduces) return block_is(0, folded(0, shape_.ranks));
  for (unsigned sender = 0; sender < shape_.ranks; ++sender)
    if (!block_is(sender, folded(sender, sender + 1))) return false;
  return true;
}

}  // namespace ucg::perf
