#include "algorithms/verifier/buffers.hpp"

namespace ucg::verifier {

Buffers::Buffers(Collective collective, const ScheduleSpec& spec, const Schedule& schedule)
    : traits_(&traits_of(collective)),
      rank_(spec.rank),
      ranks_(spec.layout.size()),
      blocks_(schedule.blocks),
      in_place_(spec.in_place) {
  if (traits_->geometry == Geometry::none) return;
  const bool bcast = collective == Collective::bcast;
  const bool from_root = bcast || (traits_->rooted && traits_->input_per_rank);
  const bool to_root = traits_->rooted && !from_root;
  const bool is_root = rank_ == spec.root;
  const bool contributes = is_root || !from_root;
  const bool gets_result = (is_root || !to_root) && (collective != Collective::exscan || rank_ > 0);

  Range data{Buffer::input, 0, traits_->input_per_rank ? ranks_ : blocks_};
  Range result{Buffer::output, 0, traits_->output_per_rank ? ranks_ : blocks_};
  auto& [input, output, scratch] = extents_;
  if (in_place_ && result_stays_in_input(*traits_)) {
    input = {data.count, traits_->reduces};
    result = data.block(rank_);
  } else if (in_place_ || bcast) {
    output = {result.count, gets_result && !(bcast && is_root)};
    data = data.count == result.count ? result : result.block(rank_);
  } else {
    input = {contributes ? data.count : 0, false};
    output = {gets_result ? result.count : 0, true};
  }
  scratch = {schedule.scratch_blocks, true};

  output.start = input.blocks;
  scratch.start = output.start + output.blocks;
  values_.resize(scratch.start + scratch.blocks);
  for (std::uint32_t block = 0; contributes && block < data.count; ++block)
    (*this)[data][block] = {contribution_of(rank_), block};
  if (gets_result) result_ = result;
}

bool Buffers::holds(Range range) const {
  return std::uint64_t{range.first} + range.count <= extent(range.buffer).blocks;
}

std::uint64_t Buffers::length_of(Buffer buffer, std::uint32_t block) const {
  if (traits_->geometry == Geometry::split) return block < blocks_ ? block : block % blocks_;
  if (traits_->geometry == Geometry::equal) return 0;
  if (buffer == Buffer::scratch) return block % ranks_;
  const bool input = buffer == Buffer::input;
  if (traits_->input_per_rank && traits_->output_per_rank) {
    // One length for each sender and receiver; in place, the same both ways.
    const bool outwards = in_place_ ? rank_ < block : input;
    return outwards ? std::uint64_t{rank_} << 32U | block : std::uint64_t{block} << 32U | rank_;
  }
  const bool per_rank = input ? traits_->input_per_rank : traits_->output_per_rank;
  return per_rank ? block : rank_;
}

bool equally_long(const Buffers& one, Range one_range, const Buffers& other, Range other_range) {
  // Lengths repeat in one cycle on all buffers, so the first blocks speak for the rest.
  return one_range.count == other_range.count &&
         (one_range.count == 0 || one.length_of(one_range.buffer, one_range.first) ==
                                      other.length_of(other_range.buffer, other_range.first));
}

}  // namespace ucg::verifier
