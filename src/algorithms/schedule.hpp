// One rank's part in a collective. It speaks of blocks, never of addresses or byte counts, so one
// schedule serves every message size, and one proof covers them all.
//
// A schedule is a list of rounds, and a round ends before the next begins. Within a round:
//  - All sends start together, and read the buffers as they were when the round began.
//  - The other steps take effect one after another, in the order in which they were added.
//  - A message need not be accepted before the round's earlier messages have been.
//  - There is at most one send to each peer, and one message from each.
// Messages between two ranks match in order. The executor may run the whole schedule once for each
// segment of the data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "algorithms/collective.hpp"
#include "topo/layout.hpp"

namespace ucg {

enum class Buffer : std::uint8_t { input, output, scratch };
inline constexpr std::size_t buffer_count = 3;

// Adjacent blocks of one buffer. A barrier's ranges are empty.
struct Range {
  Buffer buffer = Buffer::output;
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  bool operator==(const Range&) const = default;

  constexpr std::uint32_t end() const { return first + count; }
  constexpr Range slice(std::uint32_t offset, std::uint32_t blocks) const {
    return {buffer, first + offset, blocks};
  }
  constexpr Range block(std::uint32_t offset) const { return slice(offset, 1); }
  // One of `parts` nearly equal parts, each a whole number of grains. Some may be empty.
  constexpr Range share(std::uint32_t part, std::uint32_t parts, std::uint32_t grain = 1) const {
    const auto start = [&](std::uint64_t index) {
      return static_cast<std::uint32_t>(count / grain * index / parts) * grain;
    };
    return slice(start(part), start(part + 1) - start(part));
  }
};

// Outside a reduction, the op is bitwise OR.
enum class Action : std::uint8_t {
  send,         // left goes to the peer
  receive,      // target = message
  fold_after,   // target = left op message
  fold_before,  // target = message op right
  copy,         // target = left
  reduce,       // target = left op right
  clear,        // target = 0
};
inline constexpr std::size_t action_count = static_cast<std::size_t>(Action::clear) + 1;

constexpr bool is_local(Action action) {
  return action == Action::copy || action == Action::reduce || action == Action::clear;
}

constexpr bool is_fold(Action action) {
  return action == Action::fold_after || action == Action::fold_before;
}

// An operand is either the target itself or apart from it.
struct Step {
  bool operator==(const Step&) const = default;

  // Of a fold.
  constexpr const Range& own_operand() const { return action == Action::fold_after ? left : right; }

  Action action;
  Rank peer = 0;
  Range target, left, right;
  // The target is being sent in this round, so it may change only when the sends have ended. The
  // executor still accepts the message, into a buffer of its own.
  bool overwrites_send = false;
  // An earlier step of this round, sends aside, reads or writes the target.
  bool overwrites_step = false;
  // Adjacent folds of one round into one target may be one step with several operands, whose
  // running value is wider than an element, and which writes the target only in its last fold.
  bool continues_fold = false, is_continued = false;
};

// Steps [first, first_other) are the round's sends, and [first_other, end) the rest.
struct Round {
  std::uint32_t first, first_other, end;
};

struct Schedule {
  std::vector<Step> steps;
  std::vector<Round> rounds;
  std::uint32_t blocks = 1;  // of Geometry::split; equal on all ranks
  std::uint32_t scratch_blocks = 0;
};

}  // namespace ucg
