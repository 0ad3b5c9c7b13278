// What Open MPI's rules mean by a collective's id and by a message's size.
#pragma once

#include <array>
#include <string_view>

#include "select/rules/rules.hpp"

namespace ucg {

// By id.
inline constexpr auto open_mpi_collectives =
    std::to_array<std::string_view>({"allgather",
                                     "allgatherv",
                                     "allreduce",
                                     "alltoall",
                                     "alltoallv",
                                     "alltoallw",
                                     "barrier",
                                     "bcast",
                                     "exscan",
                                     "gather",
                                     "gatherv",
                                     "reduce",
                                     "reduce_scatter",
                                     "reduce_scatter_block",
                                     "scan",
                                     "scatter",
                                     "scatterv",
                                     "neighbor_allgather",
                                     "neighbor_allgatherv",
                                     "neighbor_alltoall",
                                     "neighbor_alltoallv",
                                     "neighbor_alltoallw"});

constexpr Fact open_mpi_size(Collective collective) {
  const CollectiveTraits& traits = traits_of(collective);
  if (collective == Collective::allgatherv) return Fact::full_bytes;
  if (collective == Collective::scan || collective == Collective::exscan)
    return Fact::total_element_bytes;
  return traits.input_per_rank || traits.output_per_rank ? Fact::total_bytes : Fact::bytes;
}

}  // namespace ucg
