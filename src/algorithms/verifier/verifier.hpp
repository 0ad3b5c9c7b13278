// Proves an algorithm right on a layout, for every count and op, by running all ranks' schedules
// on symbols.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "algorithms/registry.hpp"

namespace ucg {

// Which ranks call in place, of those that may.
enum class InPlace : std::uint8_t { none, all, odd_ranks };

// One call, on all ranks.
struct Trial {
  const Layout& layout;
  Rank root = 0;
  InPlace in_place = InPlace::none;
  Parameters parameters;

  ScheduleSpec spec(Collective collective, Rank rank) const;
};

struct Fault {
  enum class Kind : std::uint8_t {
    malformed,            // it breaks a rule of schedule.hpp or of its Geometry
    out_of_bounds,        // of a buffer, which may be absent
    read_only,            // a write to blocks that must not change
    unflagged_overwrite,  // of blocks in use
    unequal_lengths,      // for some count, of a message's two ends or of a step's operands
    not_segmentable,      // although its row says so
    unmatched,            // a send or a receive has no other end
    deadlock,             // with no buffering
    unwritten,            // a read of a block that holds nothing
    wrong_result,         // a block is misplaced, or a contribution is missing or repeated
    wrong_order,          // not rank order, although its row says so
    ranks_differ,         // in the expression that they hold
    not_reproducible,     // not the collective's fixed expression, although its row says so
    rounds_in_node,       // a value with only a part of a node, although it is to round once
    early_exit,           // from a barrier
  };

  Kind kind;
  Rank rank;
  std::string what;
};

std::vector<Schedule> build_schedules(const Algorithm& algorithm, const Trial& trial);

// The first fault in the schedules, one a rank, judged by what the algorithm's row claims.
std::optional<Fault> verify(const Algorithm& algorithm, const Trial& trial,
                            std::span<const Schedule> schedules);

// Whether the schedules can be built at all. HUCX's needs of the numbered ones do not matter.
bool can_build(const Algorithm& algorithm, const Layout& layout);

// Gives a mock-up's stages drawn algorithms, and leaves others' parameters as they are.
Parameters with_drawn_stages(const Algorithm& algorithm, const Layout& layout,
                             Parameters parameters, std::uint32_t seed);

struct Verdict {
  std::uint64_t trials = 0;
  // The most ranks tried. An algorithm whose schedules grow with the square of the rank count
  // stops short where they outgrow the verifier's memory budget.
  Rank ranks = 0;
  std::optional<std::string> fault;  // with the trial that showed it
};

// Verifies an algorithm at every rank count up to 64, and at samples from there to `max_ranks`,
// with seeded layouts, roots and parameters.
Verdict sweep(const Algorithm& algorithm, Rank max_ranks);

}  // namespace ucg
