#include "select/rules/host_algorithms.hpp"

#include <string>

namespace ucg {
namespace {

using enum Collective;
using enum HostAlgorithm::Match;
using enum HostAlgorithm::Takes;

constexpr auto of_open_mpi = std::to_array<HostAlgorithm>({
    {barrier, "linear", "linear"},
    {barrier, "double_ring", "dissemination", nearest},
    {barrier, "recursive_doubling", "recursive_doubling"},
    {barrier, "bruck", "dissemination", same, 2},
    {barrier, "two_proc", "recursive_doubling"},
    {barrier, "tree", "knomial", same, 2},
    {bcast, "basic_linear", "linear"},
    {bcast, "chain", "chain", nearest, 0, a_segment},
    {bcast, "pipeline", "chain", same, 0, a_segment},
    {bcast, "split_binary_tree", "binary_tree", nearest, 0, a_segment},
    {bcast, "binary_tree", "binary_tree", same, 0, a_segment},
    {bcast, "binomial", "binomial", same, 0, a_segment},
    {bcast, "knomial", "knomial", same, 4, a_segment},
    {bcast, "scatter_allgather", "scatter_allgather"},
    {bcast, "scatter_allgather_ring", "scatter_allgather", nearest},
    {allreduce, "basic_linear", "linear"},
    {allreduce, "nonoverlapping", "allreduce_as_reduce_bcast"},
    {allreduce, "recursive_doubling", "recursive_doubling"},
    {allreduce, "ring", "ring"},
    {allreduce, "segmented_ring", "ring", same, 0, a_segment},
    {allreduce, "rabenseifner", "rabenseifner"},
    {allreduce, "allgather_reduce", "recursive_multiplying", nearest},
    {reduce, "linear", "linear"},
    {reduce, "chain", "chain", nearest, 0, a_segment},
    {reduce, "pipeline", "chain", same, 0, a_segment},
    {reduce, "binary", "binary_tree", same, 0, a_segment},
    {reduce, "binomial", "binomial", same, 0, a_segment},
    {reduce, "in-order_binary", "binomial", nearest, 0, a_segment},
    {reduce, "rabenseifner", "rabenseifner"},
    {reduce, "knomial", "knomial", same, 4, both},
    {allgather, "linear", "allgather_as_gather_bcast"},
    {allgather, "bruck", "bruck", same, 2, a_radix},
    {allgather, "recursive_doubling", "recursive_doubling"},
    {allgather, "ring", "ring"},
    {allgather, "neighbor", "ring", nearest},
    {allgather, "two_proc", "linear"},
    {allgather, "sparbit", "circulant", nearest},
    {allgather, "direct-messaging", "linear"},
    {allgatherv, "default", "circulant", nearest},
    {allgatherv, "bruck", "bruck", same, 2},
    {allgatherv, "ring", "ring"},
    {allgatherv, "neighbor", "ring", nearest},
    {allgatherv, "two_proc", "linear"},
    {allgatherv, "sparbit", "circulant", nearest},
    {alltoall, "linear", "linear"},
    {alltoall, "pairwise", "pairwise"},
    {alltoall, "modified_bruck", "bruck", same, 2},
    {alltoall, "linear_sync", "linear", nearest},
    {alltoall, "two_proc", "pairwise"},
    {alltoallv, "basic_linear", "linear"},
    {alltoallv, "pairwise", "pairwise"},
    {gather, "basic_linear", "linear"},
    {gather, "binomial", "binomial"},
    {gather, "linear_sync", "linear", nearest},
    {scatter, "basic_linear", "linear"},
    {scatter, "binomial", "binomial"},
    {scatter, "linear_nb", "linear"},
    {reduce_scatter, "non-overlapping", "linear", nearest},
    {reduce_scatter, "recursive_halving", "recursive_halving"},
    {reduce_scatter, "ring", "ring"},
    {reduce_scatter, "butterfly", "recursive_halving", nearest},
    {reduce_scatter_block, "basic_linear", "reducescatterblock_as_reduce_scatter"},
    {reduce_scatter_block, "recursive_doubling", "recursive_halving", nearest},
    {reduce_scatter_block, "recursive_halving", "recursive_halving"},
    {reduce_scatter_block, "butterfly", "recursive_halving", nearest},
    {scan, "linear", "linear"},
    {scan, "recursive_doubling", "recursive_doubling"},
    {exscan, "linear", "linear"},
    {exscan, "recursive_doubling", "recursive_doubling"},
});

// A composition that only hands the call to MPICH's next layer is `auto`.
constexpr auto of_mpich = std::to_array<HostAlgorithm>({
    {barrier, "dissemination", "dissemination", same, 2},
    {barrier, "k_dissemination", "dissemination", same, 2, a_radix},
    {barrier, "recexch", "recursive_doubling", nearest},
    {barrier, "smp", "node_aware"},
    {barrier, "release_gather", "node_aware", nearest},
    {barrier, "composition_alpha", "node_aware"},
    {barrier, "composition_beta", "auto"},
    {bcast, "binomial", "binomial"},
    {bcast, "scatter_recursive_doubling_allgather", "scatter_allgather"},
    {bcast, "scatter_ring_allgather", "scatter_allgather", nearest},
    {bcast, "smp", "node_aware"},
    {bcast, "tree", "knomial", same, 2, a_radix},
    {bcast, "pipelined_tree", "knomial", same, 2, both},
    {bcast, "release_gather", "node_aware", nearest},
    {bcast, "ipc_read", "linear", nearest},
    {bcast, "composition_alpha", "node_aware"},
    {bcast, "composition_beta", "node_aware", nearest},
    {bcast, "composition_gamma", "auto"},
    {bcast, "composition_delta", "node_aware", nearest},
    {allreduce, "recursive_doubling", "recursive_doubling"},
    {allreduce, "reduce_scatter_allgather", "rabenseifner"},
    {allreduce, "smp", "node_aware"},
    {allreduce, "ring", "ring"},
    {allreduce, "tree", "knomial", same, 2, both},
    {allreduce, "recursive_multiplying", "recursive_multiplying", same, 2, a_radix},
    {allreduce, "recexch", "recursive_multiplying", same, 2, a_radix},
    {allreduce, "k_reduce_scatter_allgather", "rabenseifner", nearest},
    {allreduce, "ccl", "host"},
    {allreduce, "release_gather", "node_aware", nearest},
    {allreduce, "composition_alpha", "node_aware"},
    {allreduce, "composition_beta", "auto"},
    {allreduce, "composition_gamma", "auto"},
    {allreduce, "composition_delta", "multileader_rabenseifner", nearest},
    {reduce, "binomial", "binomial"},
    {reduce, "reduce_scatter_gather", "rabenseifner"},
    {reduce, "smp", "node_aware"},
    {reduce, "release_gather", "node_aware", nearest},
    {reduce, "composition_alpha", "node_aware"},
    {reduce, "composition_beta", "node_aware", nearest},
    {reduce, "composition_gamma", "auto"},
    {allgather, "brucks", "bruck", same, 2},
    {allgather, "recursive_doubling", "recursive_doubling"},
    {allgather, "ring", "ring"},
    {allgather, "k_brucks", "bruck", same, 2, a_radix},
    {allgather, "recexch_doubling", "circulant", nearest},
    {allgather, "recexch_halving", "circulant", nearest},
    {allgather, "composition_alpha", "node_aware", nearest},
    {allgather, "composition_beta", "auto"},
    {allgatherv, "brucks", "bruck", same, 2},
    {allgatherv, "recursive_doubling", "circulant", nearest},
    {allgatherv, "ring", "ring"},
    {allgatherv, "composition_alpha", "auto"},
    {alltoall, "brucks", "bruck", same, 2},
    {alltoall, "pairwise", "pairwise"},
    {alltoall, "pairwise_sendrecv_replace", "pairwise"},
    {alltoall, "scattered", "linear"},
    {alltoall, "k_brucks", "bruck", same, 2, a_radix},
    {alltoall, "composition_alpha", "node_aware", nearest},
    {alltoall, "composition_beta", "auto"},
    {alltoallv, "pairwise_sendrecv_replace", "pairwise"},
    {alltoallv, "scattered", "linear"},
    {alltoallv, "composition_alpha", "auto"},
    {alltoallw, "pairwise_sendrecv_replace", "pairwise"},
    {alltoallw, "scattered", "linear"},
    {alltoallw, "composition_alpha", "auto"},
    {gather, "binomial", "binomial"},
    {gather, "composition_alpha", "auto"},
    {gatherv, "linear", "linear"},
    {gatherv, "composition_alpha", "auto"},
    {scatter, "binomial", "binomial"},
    {scatter, "composition_alpha", "auto"},
    {scatterv, "linear", "linear"},
    {scatterv, "composition_alpha", "auto"},
    {reduce_scatter, "noncommutative", "recursive_halving"},
    {reduce_scatter, "pairwise", "pairwise"},
    {reduce_scatter, "recursive_doubling", "recursive_halving", nearest},
    {reduce_scatter, "recursive_halving", "recursive_halving"},
    {reduce_scatter, "composition_alpha", "auto"},
    {reduce_scatter_block, "noncommutative", "recursive_halving"},
    {reduce_scatter_block, "pairwise", "pairwise"},
    {reduce_scatter_block, "recursive_doubling", "recursive_halving", nearest},
    {reduce_scatter_block, "recursive_halving", "recursive_halving"},
    {reduce_scatter_block, "composition_alpha", "auto"},
    {scan, "recursive_doubling", "recursive_doubling"},
    {scan, "smp", "node_aware"},
    {scan, "composition_alpha", "recursive_doubling", nearest},
    {scan, "composition_beta", "auto"},
    {exscan, "recursive_doubling", "recursive_doubling"},
    {exscan, "composition_alpha", "auto"},
});

static_assert(std::ranges::is_sorted(of_open_mpi, {}, &HostAlgorithm::collective) &&
              std::ranges::is_sorted(of_mpich, {}, &HostAlgorithm::collective));

}  // namespace

Rule HostAlgorithm::rule(const Conditions& when, std::string_view library,
                         std::uint64_t given_radix, std::uint64_t given_segment) const {
  const bool obeys_radix = (takes & a_radix) != 0 && given_radix >= 2;
  return {.collective = collective,
          .when = when,
          .choice = {find_algorithm(collective, ours), ours == "host"},
          .radix = obeys_radix ? static_cast<std::uint32_t>(
                                     std::min<std::uint64_t>(given_radix, largest_radix))
                               : radix,
          .segment = (takes & a_segment) != 0 ? given_segment : 0,
          .stands_for = match == same ? "" : std::string(library).append("'s ").append(theirs)};
}

std::span<const HostAlgorithm> open_mpi_algorithms(Collective collective) {
  return std::ranges::equal_range(of_open_mpi, collective, {}, &HostAlgorithm::collective);
}

std::span<const HostAlgorithm> mpich_algorithms(Collective collective) {
  return std::ranges::equal_range(of_mpich, collective, {}, &HostAlgorithm::collective);
}

const HostAlgorithm* find_host_algorithm(std::span<const HostAlgorithm> algorithms,
                                         std::string_view theirs) {
  const auto found = std::ranges::find(algorithms, theirs, &HostAlgorithm::theirs);
  return found != algorithms.end() ? &*found : nullptr;
}

}  // namespace ucg
