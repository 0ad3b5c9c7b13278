#include "mpi/core/neighbors.hpp"

#include "mpi/core/error.hpp"

namespace ucg::mpi {
namespace {

Neighbors on_grid(MPI_Comm comm) {
  int dimensions = 0;
  check(PMPI_Cartdim_get(comm, &dimensions));
  std::vector<int> ranks;
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    int before = 0;
    int after = 0;
    check(PMPI_Cart_shift(comm, dimension, 1, &before, &after));
    ranks.insert(ranks.end(), {before, after});
  }
  return {ranks, ranks, true};
}

Neighbors in_graph(MPI_Comm comm) {
  int rank = 0;
  int degree = 0;
  check(PMPI_Comm_rank(comm, &rank));
  check(PMPI_Graph_neighbors_count(comm, rank, &degree));
  std::vector<int> ranks(degree);
  if (degree > 0) check(PMPI_Graph_neighbors(comm, rank, degree, ranks.data()));
  return {ranks, ranks};
}

Neighbors in_distributed_graph(MPI_Comm comm) {
  int in = 0;
  int out = 0;
  int is_weighted = 0;
  check(PMPI_Dist_graph_neighbors_count(comm, &in, &out, &is_weighted));
  // Hosts refuse a null array, even an empty one.
  Neighbors neighbors{std::vector<int>(in + 1), std::vector<int>(out + 1)};
  std::vector<int> weights(in + out + 1);
  check(PMPI_Dist_graph_neighbors(comm, in, neighbors.sources.data(), weights.data(), out,
                                  neighbors.destinations.data(), &weights[in]));
  neighbors.sources.pop_back();
  neighbors.destinations.pop_back();
  return neighbors;
}

std::vector<ucg_edge_t> edges_of(const std::vector<int>& ranks, bool swaps_pairs) {
  std::vector<ucg_edge_t> edges;
  for (uint32_t index = 0; index < ranks.size(); ++index) {
    const uint32_t block = swaps_pairs ? index ^ 1U : index;
    if (ranks[block] != MPI_PROC_NULL)
      edges.push_back({static_cast<uint32_t>(ranks[block]), block});
  }
  return edges;
}

}  // namespace

std::optional<Neighbors> Neighbors::of(MPI_Comm comm) {
  int kind = MPI_UNDEFINED;
  check(PMPI_Topo_test(comm, &kind));
  if (kind == MPI_CART) return on_grid(comm);
  if (kind == MPI_GRAPH) return in_graph(comm);
  if (kind == MPI_DIST_GRAPH) return in_distributed_graph(comm);
  return std::nullopt;
}

std::vector<ucg_edge_t> Neighbors::incoming() const { return edges_of(sources, false); }

// What goes forwards comes from behind. That matters where one rank is on both sides, in a periodic
// dimension of one or two.
std::vector<ucg_edge_t> Neighbors::outgoing() const { return edges_of(destinations, is_cartesian); }

}  // namespace ucg::mpi
