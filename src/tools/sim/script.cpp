#include "tools/sim/script.hpp"

#include <algorithm>
#include <span>

#include "algorithms/cost/machine.hpp"

namespace ucg::sim {
namespace {

// A segment's elements, spread over the blocks with the longer ones first.
struct Lengths {
  std::uint64_t elements, element_size, blocks;

  std::uint64_t of(const Range& range) const {
    const auto start = [this](std::uint64_t block) {
      return block / blocks * elements + block % blocks * (elements / blocks) +
             std::min(block % blocks, elements % blocks);
    };
    return (start(range.end()) - start(range.first)) * element_size;
  }
};

Turn write_turn(std::span<const Step> steps, const Lengths& lengths, bool signals) {
  Turn turn;
  const Range* last_sent = nullptr;
  for (const Step& step : steps) {
    const bool sends = step.action == Action::send;
    const std::uint64_t bytes = lengths.of(sends ? step.left : step.target);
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
  for (const Pass& pass : passes)
    for (const Turn& turn : pass.rounds)
      count += static_cast<double>(pass.times) * static_cast<double>(turn.sends.size());
  return count;
}

Script write_script(const Layout& layout, const Call& call, std::uint64_t bytes,
                    const Candidate& candidate, Rank rank) {
  const Schedule schedule =
      build_schedule(*candidate.algorithm, {layout, rank, 0, false, candidate.parameters});
  const bool signals = traits_of(call.collective).geometry == Geometry::none;
  const auto lengths_with = [&](std::uint64_t elements) {
    return Lengths{elements, call.element_size, schedule.blocks};
  };

  Script script;
  const auto add_pass = [&](std::uint64_t elements, std::uint64_t times) {
    if (times == 0) return;
    Pass& pass = script.passes.emplace_back(Pass{.times = times});
    for (const Round& round : schedule.rounds)
      pass.rounds.push_back(
          write_turn(std::span(schedule.steps).subspan(round.first, round.end - round.first),
                     lengths_with(elements), signals));
  };
  const std::uint64_t extent = signals ? 0 : bytes / call.element_size;
  const std::uint64_t segment = candidate.algorithm->relays ? 0 : candidate.segment;
  const std::uint64_t window = segment / call.element_size * schedule.blocks;
  const std::uint64_t whole_windows = window == 0 || extent == 0 ? 0 : (extent - 1) / window;
  if (!schedule.rounds.empty()) {
    add_pass(window, whole_windows);
    add_pass(extent - whole_windows * window, 1);
  }
  script.scratch_bytes = lengths_with(whole_windows > 0 ? window : extent)
                             .of({Buffer::scratch, 0, schedule.scratch_blocks});
  return script;
}

}  // namespace ucg::sim
