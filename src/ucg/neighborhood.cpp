#include "ucg/neighborhood.hpp"

#include <algorithm>

#include "ucg/context.hpp"
#include "ucg/plugin/loader.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"

namespace ucg {

Neighborhood::Neighborhood(Neighbors neighbors, Rank rank, Rank size)
    : neighbors_(std::move(neighbors)) {
  const auto require = [](bool condition, const char* why) {
    if (!condition) throw Error(UCS_ERR_INVALID_PARAM, std::string("invalid neighbours: ") + why);
  };
  const auto& [incoming, outgoing] = neighbors_;
  for (const std::vector<Edge>* edges : {&incoming, &outgoing})
    for (const Edge& edge : *edges) {
      require(edge.peer < size, "an edge leads to a rank that is not a member");
      require(edge.block < INT32_MAX, "the number of a block is too large");
    }
  require(std::ranges::count(incoming, rank, &Edge::peer) ==
              std::ranges::count(outgoing, rank, &Edge::peer),
          "an edge from a member to itself has only one end");
}

Decision Neighborhood::make(Context& context, const Members& members, Collective collective) {
  const bool is_alltoall = traits_of(collective).input_per_rank;
  const Algorithm& algorithm = is_alltoall ? neighbor_alltoall : neighbor_allgather;
  std::unique_ptr<PlanCache>& plans = is_alltoall ? alltoall_plans_ : allgather_plans_;
  if (!plans)
    plans = builtin_module().make_plan_cache(members, algorithm, {.neighbors = &neighbors_});
  Report* report = context.report();
  return {
      .plans = plans.get(),
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it ends in a NUL
      .algorithm = algorithm.name.data(),
      .signature = static_cast<std::uint32_t>(hash_combine(collective_count, index_of(collective))),
      .stats = report != nullptr ? &report->row({.collective = name_of(collective, true),
                                                 .ranks = members.layout.size(),
                                                 .algorithm = std::string(algorithm.name),
                                                 .chosen_by = "auto"})
                                 : nullptr};
}

}  // namespace ucg
