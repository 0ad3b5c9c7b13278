// Messages of more than 2^31 bytes.

#include <algorithm>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"

using enum Collective;

namespace {

// Its period is odd, so that a block that is out by a power of two shows.
std::uint8_t pattern(std::size_t index, int owner) { return index % 251 + owner + 1; }

void fill(std::span<std::uint8_t> bytes, int owner) {
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = pattern(i, owner);
}

void verify(std::span<const std::uint8_t> bytes, int owner) {
  for (std::size_t i = 0; i < bytes.size(); ++i)
    if (bytes[i] != pattern(i, owner)) fail(fmt::format("wrong byte {} from rank {}", i, owner));
}

void check_broadcast(std::size_t bytes, const std::function<void(void*, int root)>& broadcast) {
  constexpr int root = 1;
  std::vector<std::uint8_t> buffer(bytes + 1);
  const auto data = std::span(buffer).first(bytes);
  buffer.back() = rank_in();
  if (rank_in() == root) fill(data, root);
  for_each_algorithm(MPI_COMM_WORLD, bcast, [&] {
    if (rank_in() != root) std::ranges::fill(data, 0);
    broadcast(data.data(), root);
    verify(data, root);
    EXPECT(buffer.back() == rank_in());
  });
}

}  // namespace

SCENARIO(huge_bcast) {
  constexpr int count = (1 << 28) + 1;
  check_broadcast(count * sizeof(double), [](void* data, int root) {
    MPI_Bcast(data, count, MPI_DOUBLE, root, MPI_COMM_WORLD);
  });
}

#if MPI_VERSION >= 4
SCENARIO(huge_count) {
  constexpr MPI_Count count = (MPI_Count{1} << 31) + 1;
  check_broadcast(count, [](void* data, int root) {
    MPI_Bcast_c(data, count, MPI_BYTE, root, MPI_COMM_WORLD);
  });
}
#endif

SCENARIO(huge_gather) {
  constexpr std::size_t block = 1 << 30;
  std::vector<std::uint8_t> mine(block);
  std::vector<std::uint8_t> all(rank_in() == 0 ? block * size_of() : 0);
  fill(mine, rank_in());
  for_each_algorithm(MPI_COMM_WORLD, gather, [&] {
    std::ranges::fill(all, 0);
    MPI_Gather(mine.data(), block, MPI_BYTE, all.data(), block, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank_in() == 0)
      for (int rank = 0; rank < size_of(); ++rank)
        verify(std::span(all).subspan(rank * block, block), rank);
  });
}
