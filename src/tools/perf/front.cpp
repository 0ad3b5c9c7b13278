// ucg_perf: checks the command line, then becomes a rank of the benchmark or starts the whole job.
// It is linked with no MPI, so one program serves all those of the build.
#include <algorithm>

#include "tools/command_line.hpp"
#include "tools/perf/launch.hpp"
#include "tools/perf/overheads.hpp"

namespace ucg::perf {
namespace {

void run(const std::vector<std::string>& arguments, bool quiet) {
  const std::optional<Options> options = parse_options(arguments, quiet);
  if (!options) return;
  const bool launched = launcher_rank().has_value();
  if (launched && (options->ranks || options->overheads || !options->launcher_options.empty()))
    throw tools::UsageError(
        "with -n, --overheads or --, ucg_perf starts the job: leave out mpirun");
  const Host& host = choose_host(*options);

  if (options->overheads) {
    const std::string probe = libexec_path("perf_probe", host);
    const Command host_alone = launch_command(host, *options, {probe});
    Command on_ucg = host_alone;
    on_ucg.insert(on_ucg.end() - 1, ucg_run_path());
    compare_overheads(*options, host.name, on_ucg, host_alone);
    return;
  }
  leave_host_alone();
  Command worker = {libexec_path("perf_worker", host)};
  worker.insert(worker.end(), arguments.begin(), std::ranges::find(arguments, "--"));
  tools::replace_process(launched ? worker : launch_command(host, *options, worker));
}

}  // namespace
}  // namespace ucg::perf

int main(int argc, char** argv) {
  return ucg::perf::run_front("ucg_perf", {argv + 1, argv + argc}, ucg::perf::run);
}
