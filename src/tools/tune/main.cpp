// One rank of ucg_tune. It is built for each ABI, and started by the front.
#include <fmt/core.h>

#include <cstdlib>

#include "mpi/direct.hpp"
#include "select/rules/formats.hpp"
#include "tools/command_line.hpp"
#include "tools/tune/calibrate.hpp"
#include "tools/tune/conclusions.hpp"
#include "tools/tune/driver.hpp"
#include "tools/tune/host.hpp"
#include "tools/worker.h"

namespace ucg::tune {
namespace {

void use_kept_measurements(const Options& options) {
  const std::string& path = options.refit.empty() ? options.replay : options.refit;
  const Measurements measurements = Measurements::read(path);
  if (measurements.tables.empty()) throw std::runtime_error(path + " holds no measurements");
  if (options.refit.empty()) {
    print_replay(measurements);
    return;
  }
  if (measurements.machine != this_machine())
    fmt::print(stderr, "ucg_tune: {} was measured on {}, but this machine is {}\n", printable(path),
               in_quotes(measurements.machine), in_quotes(this_machine()));
  write_rules(measurements, options.output);
}

void search(const Options& options, const perf::Stopwatch& since_start, Workers& workers) {
  Measurements measurements = open_measurements(options);
  if (workers.allocation().ranks() < 2)
    throw std::runtime_error(
        "tuning takes two ranks or more: start ucg_tune with mpirun, or with -n");
  std::optional<JobPoints> job;
  if (!options.job.spots.empty())
    job.emplace(options, workers.allocation(), options.for_host && host::knows_only_ranks);
  run_driver(options, job ? &*job : nullptr, since_start, workers, measurements);
  if (job && !options.guidelines && !measurements.is_disturbed()) job->print_gain(measurements);
  if (options.guidelines)
    write_profiles(measurements, workers.allocation(), options.output);
  else
    write_rules(measurements, options.output);
}

void take_part(const perf::Job& job, const Options& options, const perf::Stopwatch& since_start) {
  Workers workers(job, options);
  if (job.rank() != 0) {
    workers.serve();
    return;
  }
  (options.calibrate ? calibrate : search)(options, since_start, workers);
  workers.dismiss();
}

void run_job(const Options& options) {
  const perf::Stopwatch since_start;
  // An algorithm that does not fit a point is left out there, which needs no message.
  setenv("UCX_BUILTIN_FALLBACK", "quiet", 1);
  if (options.for_host) {
    if (mpi::library_version().starts_with("Intel"))
      throw std::runtime_error("Intel MPI reads only the files of its own mpitune");
    for (const auto& [variable, value] : host::needed_variables())
      setenv(variable.c_str(), value.c_str(), 1);
    unsetenv(host::rules_variable);
  }
  ucg_claim_settings();
  const perf::Job job;
  int threads = 0;
  if (options.for_host) PMPI_T_init_thread(MPI_THREAD_SINGLE, &threads);
  try {
    take_part(job, options, since_start);
  } catch (const std::exception& error) {
    job.abort("ucg_tune", error);
  }
  if (options.for_host) PMPI_T_finalize();
  PMPI_Barrier(MPI_COMM_WORLD);
  mpi::shut_down();
}

}  // namespace
}  // namespace ucg::tune

int ucg_worker_main(void* mpi_library, int argc, char** argv) {
  return ucg::tools::run_tool("ucg_tune", [&] {
    ucg::mpi::bind_library(mpi_library);
    if (const auto options = ucg::tune::parse_options({argv + 1, argv + argc}))
      options->measures() ? ucg::tune::run_job(*options)
                          : ucg::tune::use_kept_measurements(*options);
    return EXIT_SUCCESS;
  });
}
