// The three stages of a proof. Each throws the first Fault that it finds.
#pragma once

#include <span>
#include <vector>

#include "algorithms/verifier/buffers.hpp"
#include "algorithms/verifier/expressions.hpp"
#include "algorithms/verifier/verifier.hpp"

namespace ucg::verifier {

struct Proof {
  const Algorithm& algorithm;
  const Trial& trial;
  std::span<const Schedule> schedules;
  std::vector<Buffers> buffers;
  Expressions expressions;

  Rank ranks() const { return trial.layout.size(); }
  const CollectiveTraits& traits() const { return traits_of(algorithm.collective); }
  // For every count. A block that is relayed takes its length along.
  bool can_hold(Rank rank, Range target, Rank source_rank, Range source) const {
    return algorithm.relays ? target.count == source.count
                            : equally_long(buffers[source_rank], source, buffers[rank], target);
  }
};

// What can be seen in one rank's schedule: its rounds, ranges and flags.
void check_form(const Proof& proof, Rank rank);
// Runs all schedules to their ends, with no buffering.
void run(Proof& proof);
// What the buffers hold afterwards.
void check_results(Proof& proof);

}  // namespace ucg::verifier
