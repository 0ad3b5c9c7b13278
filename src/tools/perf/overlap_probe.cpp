// The job behind `ucg_perf --overlap`: a plain MPI program, run with and without ucg_run.
// Rank 0 prints "name value" lines, in microseconds.
#include <fmt/core.h>

#include <thread>

#include "reduce/kernels.hpp"
#include "tools/command_line.hpp"
#include "tools/perf/calls.hpp"
#include "tools/perf/job.hpp"
#include "tools/perf/overlap.hpp"
#include "tools/perf/statistics.hpp"
#include "tools/worker.h"

namespace ucg::perf {
namespace {

using Microseconds = std::chrono::duration<double, std::micro>;

// What the program does between the start and the wait.
class Interlude {
 public:
  Interlude() = default;
  Interlude(Microseconds length, bool computes) : length_(length), computes_(computes) {
    if (!computes) return;
    constexpr std::uint64_t probe = 1U << 18U;
    std::vector<double> times(15);
    for (double& time : times) time = compute(probe);
    steps_ = static_cast<std::uint64_t>(length.count() / median(times) * probe);
  }

  // Returns how much longer it has taken than with nothing else to do.
  double run() const {
    if (computes_) return compute(steps_) - length_.count();
    std::this_thread::sleep_for(length_);
    return 0;
  }

 private:
  static double compute(std::uint64_t steps) {
    const Stopwatch watch;
    volatile std::uint64_t state = 1;
    for (; steps > 0; --steps) state = state * state / 3 + 1;
    return watch.microseconds();
  }

  Microseconds length_{0};
  bool computes_ = false;
  std::uint64_t steps_ = 0;
};

// The slowest rank's mean time that the call has cost.
double time_calls(Workload& workload, std::uint64_t turns, const Interlude& interlude) {
  const Calls calls(workload);
  double inside = 0;
  workload.spoil_output();
  for (std::uint64_t turn = 0; turn < turns; ++turn) {
    workload.next_turn();
    PMPI_Barrier(MPI_COMM_WORLD);
    MPI_Request request = MPI_REQUEST_NULL;
    const Stopwatch start;
    calls.on_host(MPI_COMM_WORLD, &request);
    inside += start.microseconds();
    inside += interlude.run();
    const Stopwatch wait;
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
    inside += wait.microseconds();
  }
  if (!workload.result_is_right()) throw std::runtime_error("a call gave a wrong result");
  return over_ranks(MPI_MAX, inside) / static_cast<double>(turns);
}

void measure(const Job& job, const Options& options, const Point& point) {
  const std::size_t element = type_sizes[options.type];
  Workload workload({point.collective, options.type, options.op,
                     (point.bytes + element - 1) / element, static_cast<unsigned>(job.rank()),
                     static_cast<unsigned>(job.size())});
  const std::uint64_t round = workload.shape().round_of_roots();
  time_calls(workload, round, {});
  const Microseconds pause((3 * time_calls(workload, 2 * round, {})) + 100);
  const auto rounds =
      static_cast<std::uint64_t>(std::chrono::duration<double>(options.seconds) / pause) / round;
  const std::uint64_t turns = (rounds + 2) * round;
  const double alone = time_calls(workload, turns, {});
  const Interlude interlude(pause, options.computes);
  time_calls(workload, turns, interlude);
  const double exposed = time_calls(workload, turns, interlude);
  if (job.rank() == 0)
    fmt::print("{} {}\n{} {}\n", point.name("alone"), alone, point.name("exposed"), exposed);
}

}  // namespace
}  // namespace ucg::perf

int ucg_worker_main(void* mpi_library, int argc, char** argv) {
  using namespace ucg::perf;
  return ucg::tools::run_tool("ucg_perf", [&] {
    ucg::mpi::bind_library(mpi_library);
    const std::optional<Options> options = parse_options({argv + 1, argv + argc});
    if (!options) return EXIT_SUCCESS;
    const Job job;
    try {
      for (const Point& point : points_of(*options)) measure(job, *options, point);
    } catch (const std::exception& error) {
      job.abort("ucg_perf", error);
    }
    if (job.rank() == 0)
      fmt::print("ranks {}\nucg_loaded {:d}\n", job.size(),
                 !ucg::loaded_library("libucg.so").empty());
    return EXIT_SUCCESS;
  });
}
