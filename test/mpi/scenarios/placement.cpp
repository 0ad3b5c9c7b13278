// Where ranks run, and sizes that only some of them know.

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;

SCENARIO(shuffled_ranks) {
  const Communicator shuffled = Communicator::split(0, Random(rank_in()).between(0, 999));
  const Communicator in_order = Communicator::duplicate();
  for (const MPI_Comm comm : {MPI_Comm{in_order}, MPI_Comm{shuffled}})
    for (const Traits& traits : all_collectives())
      for_each_algorithm(comm, traits.collective, [&] {
        for (int root = 0; root < (traits.rooted ? size_of() : 1); ++root)
          check(comm, {.collective = traits.collective,
                       .root = root,
                       .count = 7,
                       .counts = [](int from, int to) { return (from + 2 * to) % 4; }});
      });
}

// Leaves every choice to the settings.
SCENARIO(barrier_bcast_allreduce) {
  for (int root = 0; root < size_of(); ++root) {
    check(MPI_COMM_WORLD, {.collective = barrier, .root = root});
    for (const int count : {1, 1000, 40000}) {
      const auto seed = static_cast<std::uint64_t>(root);
      check(MPI_COMM_WORLD, {.collective = bcast, .root = root, .count = count, .seed = seed});
      check(MPI_COMM_WORLD, {.collective = allreduce, .count = count, .seed = seed});
    }
  }
}

SCENARIO(many_barriers) {
  for (int round = 0; round < 10000; ++round) MPI_Barrier(MPI_COMM_WORLD);
}

static void exchange_with_one_large_pair(MPI_Comm comm) {
  check(comm, {.collective = alltoallv, .element = MPI_INT64_T, .counts = [](int from, int to) {
                 return from == 1 && to == 0 ? 1 << 20 : 1;
               }});
}

SCENARIO(one_large_pair_without_hints) { exchange_with_one_large_pair(MPI_COMM_WORLD); }

SCENARIO(one_large_pair) { everywhere(alltoallv, exchange_with_one_large_pair); }
