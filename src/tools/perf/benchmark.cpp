#include "tools/perf/benchmark.hpp"

#include <algorithm>
#include <thread>

#include "tools/perf/job.hpp"
#include "tools/perf/statistics.hpp"

namespace ucg::perf {
namespace {

// The slowest rank's microseconds a call.
struct Batch {
  double call;
  double with_rewriting;
  bool right;
};

Batch run_batch(Workload& workload, const Contender& contender, std::uint64_t calls) {
  contender.prepare();
  contender.call();  // the first after a change of algorithm compares the ranks' hints
  workload.spoil_output();
  PMPI_Barrier(MPI_COMM_WORLD);
  double in_calls = 0;
  const Stopwatch whole;
  for (std::uint64_t i = 0; i < calls; ++i) {
    workload.next_turn();
    const Stopwatch one;
    contender.call();
    in_calls += one.microseconds();
  }
  const double in_all = whole.microseconds();
  return {over_ranks(MPI_MAX, in_calls) / static_cast<double>(calls),
          over_ranks(MPI_MAX, in_all) / static_cast<double>(calls),
          on_all_ranks(workload.result_is_right())};
}

// Warms up, and returns how many calls fill a batch.
std::uint64_t calibrate(Workload& workload, const Contender& contender, double batch_microseconds) {
  const std::uint64_t round = workload.shape().round_of_roots();
  run_batch(workload, contender, round);
  for (std::uint64_t calls = round;; calls *= 4) {
    const std::uint64_t fitting = workload.shape().calls_in_batch(
        batch_microseconds, run_batch(workload, contender, calls).with_rewriting);
    if (fitting <= 8 * calls) return fitting;
  }
}

// A barrier has no result to compare. Instead one rank comes late, and the others write to it once
// they are through: no such message may be there before it has entered.
bool barrier_waits_for(int latecomer, const Shape& shape, const Contender& barrier) {
  constexpr int tag = 0;
  if (static_cast<int>(shape.rank) != latecomer) {
    barrier.call();
    PMPI_Send(nullptr, 0, MPI_BYTE, latecomer, tag, MPI_COMM_WORLD);
    return on_all_ranks(true);
  }
  int early = 0;
  for (const Stopwatch delay; early == 0 && delay.microseconds() < 2000; std::this_thread::yield())
    PMPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &early, MPI_STATUS_IGNORE);
  barrier.call();
  for (unsigned other = 1; other < shape.ranks; ++other)
    PMPI_Recv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return on_all_ranks(early == 0);
}

}  // namespace

std::vector<Outcome> run_benchmark(Workload& workload, std::span<const Contender> contenders,
                                   const Options& options) {
  const double batch_microseconds = 1e6 * options.seconds / options.batches;
  std::vector<std::uint64_t> calls;
  for (const Contender& contender : contenders)
    calls.push_back(calibrate(workload, contender, batch_microseconds));

  const Shape& shape = workload.shape();
  std::vector<Outcome> outcomes(contenders.size());
  for (unsigned turn = 0; turn < options.batches; ++turn) {
    for (std::size_t place = 0; place < contenders.size(); ++place) {
      // A batch feels the one before it, so the order goes to and fro.
      const std::size_t i = turn % 2 == 0 ? place : contenders.size() - 1 - place;
      const Batch batch = run_batch(workload, contenders[i], calls[i]);
      calls[i] = shape.calls_in_batch(batch_microseconds, batch.with_rewriting);
      outcomes[i].microseconds.push_back(batch.call);
      outcomes[i].right &= batch.right;
      if (shape.collective == Collective::barrier)
        outcomes[i].right &=
            barrier_waits_for(static_cast<int>(turn % shape.ranks), shape, contenders[i]);
    }
  }
  return outcomes;
}

}  // namespace ucg::perf
