// ucg_tune: checks the command line, then becomes the worker of the right MPI or starts the job.
#include "tools/command_line.hpp"
#include "tools/launch.hpp"
#include "tools/tune/options.hpp"

namespace ucg::tune {
namespace {

void run(const std::vector<std::string>& arguments, bool quiet) {
  const std::optional<Options> options = parse_options(arguments, quiet);
  if (!options || (quiet && !options->measures())) return;
  const bool launched = tools::is_launched();
  if (launched && options->ranks)
    throw tools::UsageError("with -n, ucg_tune starts the job: leave out mpirun");
  if (!launched && !options->ranks && options->measures())
    throw tools::UsageError("start ucg_tune with mpirun, or give it -n");

  const tools::Installation mpi = tools::choose_installation(options->mpi);
  tools::leave_host_alone();
  tools::Command worker = worker_command("tune_worker", mpi);
  worker.insert(worker.end(), arguments.begin(), arguments.end());
  tools::replace_process(launched || !options->measures()
                             ? worker
                             : launch_command(mpi, options->ranks.value_or(2),
                                              tools::Binding::for_timing, {}, worker));
}

}  // namespace
}  // namespace ucg::tune

int main(int argc, char** argv) {
  return ucg::tools::run_front("ucg_tune", {argv + 1, argv + argc}, ucg::tune::run);
}
