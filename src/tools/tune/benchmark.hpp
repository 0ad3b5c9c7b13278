// Times algorithms against each other at one point. All ranks of the communicator take part, and
// reach every decision from the same agreed times.
#pragma once

#include <string>
#include <vector>

#include "mpi/abi/mpi.hpp"
#include "tools/tune/measurements.hpp"

namespace ucg::tune {

struct Benchmark {
  Collective collective;
  std::uint64_t bytes;
  std::vector<std::string> algorithms;  // the baseline first, and variants last
  bool of_host;
  unsigned batches;
  double seconds;    // that are left
  double cpu_share;  // that a rank gets if nothing else runs
};

// Among more than two, only the leader's variants are tried, and only if they change a schedule.
// A timing for each algorithm. It has no time if the algorithm does not fit or time ran out, and a
// negative one if the host's result was wrong. Throws std::runtime_error if UCG's was.
std::vector<Timing> run_benchmark(const Benchmark& benchmark, MPI_Comm comm);

}  // namespace ucg::tune
