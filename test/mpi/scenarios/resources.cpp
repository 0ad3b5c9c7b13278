// What long runs cost in memory, mappings, descriptors and the host's context ids.

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;

namespace {

struct Usage {
  long peak_mebibytes, mappings, descriptors;
};

Usage usage() {
  rusage resources{};
  getrusage(RUSAGE_SELF, &resources);
  std::ifstream maps("/proc/self/maps");
  return {resources.ru_maxrss / 1024, std::count(std::istreambuf_iterator(maps), {}, '\n'),
          std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {})};
}

void expect_growth_within(const Usage& before, const Usage& limit) {
  const Usage now = usage();
  const Usage growth{now.peak_mebibytes - before.peak_mebibytes, now.mappings - before.mappings,
                     now.descriptors - before.descriptors};
  // A sanitizer keeps freed memory and a record of it.
  const bool memory_counts = !has_option("sanitized");
  if (growth.descriptors > limit.descriptors ||
      (memory_counts &&
       (growth.peak_mebibytes > limit.peak_mebibytes || growth.mappings > limit.mappings)))
    fail(fmt::format("grew by {} MiB, {} mappings and {} descriptors", growth.peak_mebibytes,
                     growth.mappings, growth.descriptors));
}

}  // namespace

// Rank 0 only receives, and starts late. Meanwhile it waits for another collective, so that its
// transport takes in whatever the others send.
SCENARIO(flood) {
  const Communicator side = Communicator::duplicate();
  for (const Collective collective : {bcast, reduce}) {
    const Call call{.collective = collective, .root = collective == bcast ? 1 : 0, .count = 256};
    check(MPI_COMM_WORLD, call, 1000);
    const Usage before = usage();

    MPI_Request request = MPI_REQUEST_NULL;
    if (rank_in() == 0) {
      MPI_Ibarrier(side, &request);
      const auto start = std::chrono::steady_clock::now() +
                         std::chrono::milliseconds(number_option("late_milliseconds"));
      for (int done = 0; std::chrono::steady_clock::now() < start;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    check(MPI_COMM_WORLD, call, number_option("calls"));
    if (rank_in() != 0) MPI_Ibarrier(side, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_growth_within(before, {.peak_mebibytes = 16, .mappings = 32, .descriptors = 8});
  }
}

SCENARIO(communicator_storm) {
  const auto storm = [](int rounds) {
    for (int round = 0; round < rounds; ++round)
      check(Communicator::duplicate(), {.collective = allreduce, .seed = std::uint64_t(round)});
  };
  storm(200);
  const Usage before = usage();
  storm(number_option("rounds"));
  expect_growth_within(before, {.peak_mebibytes = 8, .mappings = 16, .descriptors = 4});

  // MPICH has 2048 context ids, so this fails if UCG takes one for each communicator.
  constexpr int live = 1500;
  std::vector<Communicator> comms;
  comms.reserve(live);
  for (int i = 0; i < live; ++i)
    check(comms.emplace_back(Communicator::duplicate()), {.collective = allreduce});
  for (const Communicator& comm : comms) check(comm, {.collective = allreduce, .count = 10000});
  expect_growth_within(before, {.peak_mebibytes = 256, .mappings = 100, .descriptors = 4});
}
