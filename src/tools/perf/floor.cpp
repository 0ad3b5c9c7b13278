#include "tools/perf/floor.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>
#include <memory>

#include "tools/perf/spin.hpp"
#include "tools/perf/statistics.hpp"

namespace ucg::perf {
namespace {

// The best of several batches. Their length depends on `bytes` alone, so that two ranks agree.
template <class Step>
double least_microseconds(std::size_t bytes, Step step) {
  const std::size_t repeats = std::clamp<std::size_t>((4U << 20U) / (bytes + 1), 1, 500);
  double least = std::numeric_limits<double>::infinity();
  for (int batch = 0; batch < 7; ++batch) {
    const Stopwatch watch;
    for (std::size_t i = 0; i < repeats; ++i) step();
    least = std::min(least, watch.microseconds() / static_cast<double>(repeats));
  }
  return least;
}

struct alignas(128) Flag {  // CPUs fetch cache lines in pairs
  std::atomic<std::uint64_t> turn = 0;
};

// Between the first and the last rank of the node.
double time_cache_line(MPI_Comm node, int rank, int size) {
  MPI_Aint bytes = rank == 0 ? 3 * sizeof(Flag) : 0;
  int unit = 1;
  void* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  PMPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, node, &memory, &window);
  PMPI_Win_shared_query(window, 0, &bytes, &unit, &memory);
  std::size_t room = bytes;
  auto* flags = static_cast<Flag*>(std::align(alignof(Flag), 2 * sizeof(Flag), memory, room));
  if (rank == 0) std::uninitialized_value_construct_n(flags, 2);
  PMPI_Barrier(node);

  double microseconds = 0;
  if (rank == 0 || rank == size - 1) {
    auto& mine = flags[rank == 0 ? 0 : 1].turn;
    const auto& theirs = flags[rank == 0 ? 1 : 0].turn;
    std::uint64_t turn = 0;
    microseconds = least_microseconds(0, [&] {
      mine.store(++turn, std::memory_order_release);
      spin_until([&] { return theirs.load(std::memory_order_acquire) >= turn; });
    });
  }
  PMPI_Barrier(node);
  PMPI_Win_free(&window);
  return microseconds;
}

double time_memcpy(std::size_t bytes) {
  if (bytes == 0) return 0;
  const Pages from(bytes);
  const Pages to(bytes);
  return least_microseconds(bytes, [&] {
    std::memcpy(to.bytes().data(), from.bytes().data(), bytes);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // or the compiler would copy just once
  });
}

}  // namespace

FloorProbe::FloorProbe(const Job& job) : rank_(job.rank()) {
  Communicator node;
  PMPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, node.put());
  int node_rank = 0;
  int node_size = 0;
  PMPI_Comm_rank(node.get(), &node_rank);
  PMPI_Comm_size(node.get(), &node_size);
  one_node_ = node_size == job.size();
  if (node_size > 1) cache_line_ = time_cache_line(node.get(), node_rank, node_size);

  const int last = job.size() - 1;
  if (last > 0 && (rank_ == 0 || rank_ == last)) pair_.emplace(last - rank_);
}

Floor FloorProbe::measure(const Workload& workload) {
  Floor floor{.cache_line = cache_line_};
  if (rank_ == 0) floor.memcpy = time_memcpy(workload.output_bytes());
  if (pair_) {
    const Pages outgoing(workload.block_bytes());
    const Pages incoming(workload.block_bytes());
    floor.ucp = least_microseconds(workload.block_bytes(),
                                   [&] { pair_->exchange(outgoing.bytes(), incoming.bytes()); });
  }
  floor.total = one_node_ ? floor.cache_line + floor.memcpy : std::max(floor.ucp, floor.memcpy);
  return floor;
}

}  // namespace ucg::perf
