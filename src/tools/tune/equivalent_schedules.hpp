// On a small layout many algorithms come to the very same messages. Timing each of them would waste
// time, and let chance make one the winner.
#pragma once

#include <cstddef>
#include <vector>

#include "mpi/abi/mpi.hpp"
#include "tools/tune/benchmark.hpp"

namespace ucg::tune {

// Collective. For each of the algorithms, the first of those that have its schedules.
std::vector<std::size_t> first_equivalents(const Benchmark& benchmark,
                                           const std::vector<std::string>& algorithms,
                                           MPI_Comm comm);

}  // namespace ucg::tune
