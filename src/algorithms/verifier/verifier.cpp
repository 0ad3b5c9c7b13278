#include "algorithms/verifier/verifier.hpp"

#include "algorithms/verifier/proof.hpp"

namespace ucg {

ScheduleSpec Trial::spec(Collective collective, Rank rank) const {
  const CollectiveTraits& traits = traits_of(collective);
  const bool all_or_none = traits.input_per_rank && traits.output_per_rank;
  const bool may = collective != Collective::bcast && (!traits.rooted || rank == root);
  const bool does = in_place == InPlace::all ||
                    (in_place == InPlace::odd_ranks && (rank % 2 == 1 || all_or_none));
  return {layout, rank, root, may && does, parameters};
}

std::vector<Schedule> build_schedules(const Algorithm& algorithm, const Trial& trial) {
  std::vector<Schedule> schedules;
  schedules.reserve(trial.layout.size());
  for (Rank rank = 0; rank < trial.layout.size(); ++rank)
    schedules.push_back(build_schedule(algorithm, trial.spec(algorithm.collective, rank)));
  return schedules;
}

std::optional<Fault> verify(const Algorithm& algorithm, const Trial& trial,
                            std::span<const Schedule> schedules) {
  using namespace verifier;
  Proof proof{algorithm, trial, schedules, {}, Expressions(trial.layout.size())};
  for (Rank rank = 0; rank < proof.ranks(); ++rank)
    proof.buffers.emplace_back(algorithm.collective, trial.spec(algorithm.collective, rank),
                               schedules[rank]);
  try {
    for (Rank rank = 0; rank < proof.ranks(); ++rank) check_form(proof, rank);
    run(proof);
    check_results(proof);
  } catch (const Fault& fault) {
    return fault;
  }
  return std::nullopt;
}

bool can_build(const Algorithm& algorithm, const Layout& layout) {
  return algorithm.id != 0 || (algorithm.needs & unmet_needs(layout)) == 0;
}

}  // namespace ucg
