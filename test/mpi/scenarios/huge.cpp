// Messages of more than 2^31 bytes.

#include <algorithm>
#include <cstring>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"

using enum Collective;

namespace {

// A rank's data repeats this. Its length is odd, so that a block that is out by a power of two
// shows.
std::vector<std::uint8_t> tile_of(int owner) {
  std::vector<std::uint8_t> tile(std::size_t{251} * 257);
  for (std::size_t i = 0; i < tile.size(); ++i) tile[i] = i % 251 + owner + 1;
  return tile;
}

void fill(std::span<std::uint8_t> bytes, int owner) {
  const std::vector<std::uint8_t> tile = tile_of(owner);
  for (std::size_t at = 0; at < bytes.size(); at += tile.size())
    std::memcpy(&bytes[at], tile.data(), std::min(tile.size(), bytes.size() - at));
}

void verify(std::span<const std::uint8_t> bytes, int owner) {
  const std::vector<std::uint8_t> tile = tile_of(owner);
  for (std::size_t at = 0; at < bytes.size(); at += tile.size())
    if (std::memcmp(&bytes[at], tile.data(), std::min(tile.size(), bytes.size() - at)) != 0)
      fail(fmt::format("a wrong byte from rank {}, soon after byte {}", owner, at));
}

void check_broadcast(std::size_t bytes, const std::function<void(void*, int root)>& broadcast) {
  constexpr int root = 1;
  std::vector<std::uint8_t> buffer(bytes + 1);
  const auto data = std::span(buffer).first(bytes);
  buffer.back() = rank_in();
  if (rank_in() == root) fill(data, root);
  for_each_algorithm(MPI_COMM_WORLD, bcast, [&] {
    if (rank_in() != root) std::memset(data.data(), 0, data.size());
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
    all.assign(all.size(), 0);
    MPI_Gather(mine.data(), block, MPI_BYTE, all.data(), block, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank_in() == 0)
      for (int rank = 0; rank < size_of(); ++rank)
        verify(std::span(all).subspan(rank * block, block), rank);
  });
}
