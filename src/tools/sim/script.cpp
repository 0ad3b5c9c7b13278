#include "tools/sim/script.hpp"

#include <algorithm>
#include <span>

#include "algorithms/cost/machine.hpp"

namespace ucg::sim {
namespace {

std::uint64_t length_of(const Range& range, const SplitBlocks& blocks) {
  return blocks.offset(range.end()) - blocks.offset(range.first);
}

Turn write_turn(std::span<const Step> steps, const SplitBlocks& blocks, bool signals) {
  Turn turn;
  const Range* last_sent = nullptr;
  for (const Step& step : steps) {
    const bool sends = step.action == Action::send;
    const std::uint64_t bytes = length_of(sends ? step.left : step.target, blocks);
    if (bytes == 0 && !signals) continue;
    const bool reduces = step.action == Action::reduce || step.action == Action::fold_after ||
                         step.action == Action::fold_before;
    const double reducing = reduces ? double(bytes * machine::reduce_per_byte) : 0;
    if (sends) {
      turn.sends.push_back({step.peer, last_sent != nullptr && *last_sent == step.left, bytes});
      last_sent = &step.left;
    } else if (is_local(step.action)) {
      (turn.receives.empty() ? turn.work : turn.receives.back().work) +=
          double(machine::per_copy + bytes * machine::copy_per_byte) + reducing;
      turn.copied += bytes;
    } else {
      turn.receives.push_back({.peer = step.peer, .bytes = bytes, .work = reducing});
    }
  }
  return turn;
}

}  // namespace

double Script::messages() const {
  double count = 0;
  for (const Turn& turn : full)
    count += static_cast<double>(segments - 1) * static_cast<double>(turn.sends.size());
  for (const Turn& turn : last) count += static_cast<double>(turn.sends.size());
  return count;
}

Script write_script(const Layout& layout, const Call& call, std::uint64_t bytes,
                    const Candidate& candidate, Rank rank) {
  const Schedule schedule =
      build_schedule(*candidate.algorithm, {layout, rank, 0, false, candidate.parameters});
  const bool signals = traits_of(call.collective).geometry == Geometry::none;
  const Segments segments(signals ? 0 : bytes, call.element_size,
                          candidate.algorithm->relays ? 0 : candidate.segment, schedule.blocks);
  const auto blocks_of = [&](std::size_t segment) {
    return SplitBlocks(segments.length(segment), call.element_size, schedule.blocks);
  };
  const auto pass_over = [&](std::size_t segment) {
    Pass pass;
    for (const Round& round : schedule.rounds)
      pass.push_back(
          write_turn(std::span(schedule.steps).subspan(round.first, round.end - round.first),
                     blocks_of(segment), signals));
    return pass;
  };
  return {.full = segments.count > 1 ? pass_over(0) : Pass(),
          .last = pass_over(segments.count - 1),
          .segments = schedule.rounds.empty() ? 0 : segments.count,
          .in_flight = std::min<std::size_t>(candidate.segments_in_flight, segments.count),
          .scratch_bytes = length_of({Buffer::scratch, 0, schedule.scratch_blocks}, blocks_of(0))};
}

}  // namespace ucg::sim
