// Buffers that the node's other ranks read in place.

#include <algorithm>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"

namespace {

constexpr int count = 100'000;

// Only a reader maps a heap without the right to write.
bool reads_a_heap() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    if (line.find(" r--s ") != std::string::npos && line.find("ucg_heap") != std::string::npos)
      return true;
  return false;
}

void sum_ranks(std::span<int> input, std::span<int> output) {
  std::ranges::fill(input, rank_in());
  MPI_Allreduce(input.data(), output.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT(std::ranges::count(output, size_of() * (size_of() - 1) / 2) == count);
  EXPECT(reads_a_heap() == (number_option("mapped") == 1));
}

}  // namespace

SCENARIO(sum_in_vectors) {
  std::vector<int> input(count);
  std::vector<int> output(count);
  sum_ranks(input, output);
}

// The host must be able to use that memory too, and to free its own.
SCENARIO(sum_in_allocated_memory) {
  int* small = nullptr;
  int* large = nullptr;
  constexpr MPI_Aint bytes = sizeof(int) * 2 * count;
  MPI_Alloc_mem(100, MPI_INFO_NULL, static_cast<void*>(&small));
  MPI_Alloc_mem(bytes, MPI_INFO_NULL, static_cast<void*>(&large));
  sum_ranks({large, count}, {large + count, count});

  const int next = (rank_in() + 1) % size_of();
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(large, bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  MPI_Get(small, 1, MPI_INT, next, count - 1, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  EXPECT(*small == next);
  MPI_Win_free(&window);
  EXPECT(MPI_Free_mem(small) == MPI_SUCCESS && MPI_Free_mem(large) == MPI_SUCCESS);
}
