// ucg_perf: checks the command line, then becomes a rank of the benchmark or starts the whole job.
// It is linked with no MPI, so one program serves them all.
#include <algorithm>

#include "tools/command_line.hpp"
#include "tools/launch.hpp"
#include "tools/perf/overheads.hpp"
#include "tools/perf/overlap.hpp"

namespace ucg::perf {
namespace {

void run(const std::vector<std::string>& arguments, bool quiet) {
  const std::optional<Options> options = parse_options(arguments, quiet);
  if (!options) return;
  const bool launched = tools::is_launched();
  const bool compares_jobs = options->overheads || options->overlap;
  if (launched && (options->ranks || compares_jobs || !options->launcher_options.empty()))
    throw tools::UsageError(
        "with -n, --overheads, --overlap or --, ucg_perf starts the job: leave out mpirun");
  const tools::Installation mpi = tools::choose_installation(options->mpi);
  const auto job_of = [&](const tools::Command& program) {
    return launch_command(mpi, options->ranks.value_or(2), tools::Binding::for_timing,
                          options->launcher_options, program);
  };

  const auto worker = [&](const char* name) {
    tools::Command command = worker_command(name, mpi);
    command.insert(command.end(), arguments.begin(), std::ranges::find(arguments, "--"));
    return command;
  };
  if (compares_jobs) {
    const tools::Command probe = worker(options->overlap ? "perf_overlap" : "perf_probe");
    tools::Command on_ucg = probe;
    on_ucg.insert(on_ucg.begin(), tools::installed("ucg_run"));
    (options->overlap ? compare_overlap : compare_overheads)(*options, mpi.abi, job_of(on_ucg),
                                                             job_of(probe));
    return;
  }
  tools::leave_host_alone();
  tools::replace_process(launched ? worker("perf_worker") : job_of(worker("perf_worker")));
}

}  // namespace
}  // namespace ucg::perf

int main(int argc, char** argv) {
  return ucg::tools::run_front("ucg_perf", {argv + 1, argv + argc}, ucg::perf::run);
}
