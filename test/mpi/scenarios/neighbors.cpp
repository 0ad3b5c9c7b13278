// The neighbourhood collectives, on random topologies.

#include <algorithm>
#include <array>
#include <vector>

#include "harness/communicator.hpp"
#include "harness/forms.hpp"
#include "harness/random_type.hpp"
#include "harness/trial.hpp"

namespace {

// A block of a rank's send buffer.
struct Source {
  int rank, block;
};

// As this rank sees it.
struct Topology {
  Communicator comm;
  std::vector<Source> sources;  // for each block that it receives
  std::vector<int> destinations;
};

Topology draw_grid(Random& shared) {
  std::vector<int> sizes;
  std::vector<int> periods;
  for (int left = size_of(), dimensions = shared.between(1, 3); dimensions > 0; --dimensions) {
    sizes.push_back(std::min(left, shared.pick({1, 2, 2, 3, left})));
    periods.push_back(shared.between(0, 1));
    left /= sizes.back();
  }
  MPI_Comm handle = MPI_COMM_NULL;
  const int dimensions = static_cast<int>(sizes.size());
  MPI_Cart_create(MPI_COMM_WORLD, dimensions, sizes.data(), periods.data(), 0, &handle);
  Topology grid{Communicator(handle)};
  for (int dimension = 0; handle != MPI_COMM_NULL && dimension < dimensions; ++dimension) {
    int before = 0;
    int after = 0;
    MPI_Cart_shift(handle, dimension, 1, &before, &after);
    grid.sources.insert(grid.sources.end(),
                        {{before, (2 * dimension) + 1}, {after, 2 * dimension}});
    grid.destinations.insert(grid.destinations.end(), {before, after});
  }
  return grid;
}

// With repeated edges, edges from a rank to itself, and ranks that have none.
Topology draw_graph(Random& shared, bool is_directed) {
  const int rank = rank_in();
  std::vector<std::vector<int>> lists(size_of());
  std::vector<Source> sources;
  const auto add = [&](int from, int to) {
    if (to == rank) sources.push_back({from, static_cast<int>(lists[from].size())});
    lists[from].push_back(to);
  };
  for (int edges = shared.between(1, 3 * size_of()); edges > 0; --edges) {
    const int from = shared.between(0, size_of() - 1);
    const int to = shared.between(0, size_of() - 1);
    add(from, to);
    if (!is_directed && from != to) add(to, from);
  }

  MPI_Comm handle = MPI_COMM_NULL;
  std::vector<int> ranks;
  if (is_directed) {
    for (const Source& source : sources) ranks.push_back(source.rank);
    const int in = static_cast<int>(ranks.size());
    ranks.insert(ranks.end(), lists[rank].begin(), lists[rank].end());
    ranks.push_back(0);
    // The weights are arbitrary.
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, in, ranks.data(), ranks.data(),
                                   static_cast<int>(lists[rank].size()), &ranks[in], &ranks[in],
                                   MPI_INFO_NULL, 0, &handle);
  } else {
    std::vector<int> ends;
    for (const std::vector<int>& list : lists) {
      ranks.insert(ranks.end(), list.begin(), list.end());
      ends.push_back(static_cast<int>(ranks.size()));
    }
    MPI_Graph_create(MPI_COMM_WORLD, size_of(), ends.data(), ranks.data(), 0, &handle);
  }
  return {Communicator(handle), sources, lists[rank]};
}

void run_call(Collective collective, Form form, MPI_Comm comm, TypedBuffer& s, TypedBuffer& r,
              int count) {
  MPI_Datatype sent = s.types.front();
  MPI_Datatype received = r.types.front();
  if (collective == Collective::allgather)
    run_in_form(form, comm, PLAIN_FORMS(Neighbor_allgather, Ineighbor_allgather), s.address(),
                count, sent, r.address(), count, received);
  else if (collective == Collective::allgatherv)
    run_in_form(form, comm, PLAIN_FORMS(Neighbor_allgatherv, Ineighbor_allgatherv), s.address(),
                s.counts.front(), sent, r.address(), r.counts.data(), r.displacements.data(),
                received);
  else if (collective == Collective::alltoall)
    run_in_form(form, comm, PLAIN_FORMS(Neighbor_alltoall, Ineighbor_alltoall), s.address(), count,
                sent, r.address(), count, received);
  else if (collective == Collective::alltoallv)
    run_in_form(form, comm, PLAIN_FORMS(Neighbor_alltoallv, Ineighbor_alltoallv), s.address(),
                s.counts.data(), s.displacements.data(), sent, r.address(), r.counts.data(),
                r.displacements.data(), received);
  else
    run_in_form(form, comm, PLAIN_FORMS(Neighbor_alltoallw, Ineighbor_alltoallw), s.address(),
                s.counts.data(), s.wide_byte_displacements.data(), s.types.data(), r.address(),
                r.counts.data(), r.wide_byte_displacements.data(), r.types.data());
}

void check_call(const Topology& topology, Random shared) {
  using enum Collective;
  const int rank = rank_in(topology.comm);
  const std::uint64_t seed = shared.next();
  Random own(seed, rank);
  const Collective collective =
      shared.pick({allgather, allgatherv, alltoall, alltoallv, alltoallw});
  const bool sends_one = collective == allgather || collective == allgatherv;
  const bool varies = traits_of(collective).counts_vary;
  const int depth = shared.pick({0, 0, 1, 2});
  const RandomType sent(Random(seed), own, depth);
  const RandomType received(Random(seed), own, depth);
  const int count = 1 + (shared.pick({0, 0, 300, 6000, 100'000}) / sent.size());
  const auto data_of = [&](Source source) {
    return Random(seed, source.rank, sends_one ? 0 : source.block);
  };
  const auto count_of = [&](Source source) {
    return varies ? data_of(source).pick({0, 1, count, count, 2 * count}) : count;
  };

  std::vector<int> counts(sends_one ? 1 : topology.destinations.size());
  for (int block = 0; block < std::ssize(counts); ++block) counts[block] = count_of({rank, block});
  TypedBuffer send(sent, counts, varies);
  for (int block = 0; block < std::ssize(counts); ++block)
    send.fill(block, counts[block], data_of({rank, block}));
  counts.clear();
  for (const Source& source : topology.sources)  // Some have room to spare.
    counts.push_back(count_of(source) +
                     (varies && !has_option("checked") ? own.pick({0, 0, 1}) : 0));
  TypedBuffer receive(received, counts, varies);
  for (int block = 0; block < std::ssize(counts); ++block)
    if (const Source source = topology.sources[block]; source.rank != MPI_PROC_NULL)
      receive.expect(block, count_of(source), data_of(source));

  run_call(collective, shared.pick(served_forms()), topology.comm, send, receive, count);
  EXPECT(send.is_right() && receive.is_right());
}

}  // namespace

SCENARIO(random_neighborhoods) {
  for (int number = 0; number < number_option("cases"); ++number) {
    Random shared(number);
    const Topology topology =
        number % 3 == 0 ? draw_grid(shared) : draw_graph(shared, number % 3 == 1);
    for (int call = 0; call < 12 && topology.comm != MPI_COMM_NULL; ++call) {
      note(fmt::format("case {}, call {}", number, call));
      check_call(topology, Random(number, call));
    }
  }
}

// Only empty blocks, and only one way. The last rank has no edge, and no data.
SCENARIO(empty_blocks_one_way) {
  const int rank = rank_in();
  const std::array peers{1 - rank, 0};
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank == 1 ? 1 : 0, peers.data(), &peers[1],
                                 rank == 0 ? 1 : 0, peers.data(), &peers[1], MPI_INFO_NULL, 0,
                                 &handle);
  const Communicator graph(handle);
  const int none = 0;
  const int room = 1;
  int untouched = 7;
  for (int call = 0; call < 100'000; ++call)
    MPI_Neighbor_alltoallv(&none, &none, &none, MPI_INT, &untouched, &room, &none, MPI_INT, graph);
  MPI_Neighbor_alltoall(&room, rank == 2 ? 0 : 1, MPI_INT, &untouched, rank == 2 ? 0 : 1, MPI_INT,
                        graph);
  EXPECT(untouched == (rank == 1 ? room : 7));
  int ranks = 0;
  MPI_Allreduce(&room, &ranks, 1, MPI_INT, MPI_SUM, graph);
  EXPECT(ranks == size_of());
}

SCENARIO(neighbours_on_a_ring) {
  const int ranks = size_of();
  const int periodic = 1;
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &handle);
  const Communicator ring(handle);
  const int rank = rank_in(ring);
  const std::array to_left_and_right{10 + rank, 20 + rank};
  const std::array from_left_and_right{20 + ((rank + ranks - 1) % ranks),
                                       10 + ((rank + 1) % ranks)};
  std::array<int, 2> got{};
  MPI_Neighbor_alltoall(to_left_and_right.data(), 1, MPI_INT, got.data(), 1, MPI_INT, ring);
  EXPECT(got == from_left_and_right);
  check(ring, {.collective = Collective::alltoall});
}
