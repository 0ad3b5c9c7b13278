// ucg_tune: checks the command line, then becomes the worker of the right MPI or starts the job.
#include "tools/command_line.hpp"
#include "tools/perf/launch.hpp"
#include "tools/tune/options.hpp"

namespace ucg::tune {
namespace {

void run(const std::vector<std::string>& arguments, bool quiet) {
  const std::optional<Options> options = parse_options(arguments, quiet);
  if (!options || (quiet && !options->measures())) return;
  const bool launched = perf::launcher_rank().has_value();
  if (launched && options->ranks)
    throw tools::UsageError("with -n, ucg_tune starts the job: leave out mpirun");
  if (!launched && !options->ranks && options->measures())
    throw tools::UsageError("start ucg_tune with mpirun, or give it -n");

  const perf::Options job{.ranks = options->ranks, .mpi = options->mpi};
  const perf::Host& host = perf::choose_host(job);
  perf::leave_host_alone();
  perf::Command worker = {perf::libexec_path("tune_worker", host)};
  worker.insert(worker.end(), arguments.begin(), arguments.end());
  tools::replace_process(
      launched || !options->measures() ? worker : perf::launch_command(host, job, worker));
}

}  // namespace
}  // namespace ucg::tune

int main(int argc, char** argv) {
  return ucg::perf::run_front("ucg_tune", {argv + 1, argv + argc}, ucg::tune::run);
}
