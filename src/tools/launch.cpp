#include "tools/launch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <sstream>

#include "mpi/launcher.h"
#include "tools/command_line.hpp"
#include "topo/locality.hpp"
#include "util/text.hpp"

namespace ucg::tools {
namespace {

namespace fs = std::filesystem;

void set_default(const char* name, const char* value) { setenv(name, value, 0); }

enum class Placement : std::uint8_t {
  as_asked,  // the user's own launcher options decide
  launchers_own,
  core_each,
  unbound,
  oversubscribed,
};

Placement placement_for(unsigned ranks, Binding binding, const Command& options) {
  if (!options.empty()) return Placement::as_asked;
  if (binding == Binding::launchers_own) return Placement::launchers_own;
  const Locality here = detect_locality();
  if (oversubscription(std::vector(ranks, here)) > 1) return Placement::oversubscribed;
  // A launcher that binds would step outside a narrower binding, such as taskset's.
  return here.bound_cpus < here.machine_cpus ? Placement::unbound : Placement::core_each;
}

Command openmpi_options(Placement placement, bool loopback) {
  if (geteuid() == 0) {
    set_default("OMPI_ALLOW_RUN_AS_ROOT", "1");
    set_default("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  }
  if (loopback) {
    set_default("OMPI_MCA_oob_tcp_if_include", "lo");
    set_default("OMPI_MCA_btl_tcp_if_include", "lo");
  }
  if (placement == Placement::as_asked) return {};
  if (placement == Placement::launchers_own) return {"--host", "localhost:2"};
  if (placement == Placement::oversubscribed) set_default("OMPI_MCA_mpi_yield_when_idle", "1");
  const bool binds = placement == Placement::core_each;
  return {"--oversubscribe", "--bind-to", binds ? "core:overload-allowed" : "none"};
}

Command mpich_options(Placement placement, bool loopback) {
  Command words;
  if (loopback) words = {"-hosts", "127.0.0.1", "-iface", "lo"};
  if (placement == Placement::core_each) words.insert(words.end(), {"-bind-to", "core"});
  if (placement == Placement::oversubscribed) {
    set_default("MPIR_CVAR_CH4_PROGRESS_THROTTLE", "1");
    set_default("MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT", "10");
    fmt::print(stderr,
               "{}: the ranks outnumber the CPUs. MPICH 4.0 then spins through whole time "
               "slices, so its figures say nothing of its algorithms.\n",
               program_invocation_short_name);
  }
  return words;
}

}  // namespace

bool is_launched() { return ucg_launcher_rank() >= 0; }

int run_front(std::string_view tool, const Command& arguments,
              void (*front)(const Command& arguments, bool quiet)) {
  return run_tool(tool, [&] {
    const bool quiet = ucg_launcher_rank() > 0;
    try {
      front(arguments, quiet);
    } catch (const UsageError&) {
      if (!quiet) throw;
    }
    return EXIT_SUCCESS;
  });
}

void leave_host_alone() {
  setenv("OMPI_MCA_coll_ucg_priority", "-1", 1);
  std::istringstream preloads(from_environment("LD_PRELOAD"));
  std::string others;
  for (std::string library; getline(preloads, library, ':');)
    if (!fs::path(library).filename().native().starts_with("libucg_")) others += library + ':';
  setenv("LD_PRELOAD", others.c_str(), 1);
}

Command launch_command(const Installation& mpi, unsigned ranks, Binding binding,
                       const Command& options, const Command& program) {
  const Placement placement = placement_for(ranks, binding, options);
  const bool loopback = from_environment("UCX_NET_DEVICES") == "lo";
  // Intel's launcher takes the first Hydra on the PATH, which may be another MPI's.
  const fs::path folder = mpi.launcher.parent_path();
  if (fs::exists(folder / "impi_info"))
    setenv("PATH", (folder.string() + ':' + from_environment("PATH")).c_str(), 1);
  Command command = {mpi.launcher};
  for (const Command& words : {mpi.abi == "openmpi" ? openmpi_options(placement, loopback)
                                                    : mpich_options(placement, loopback),
                               options, Command{"-n", std::to_string(ranks)}, program})
    command.insert(command.end(), words.begin(), words.end());
  return command;
}

}  // namespace ucg::tools
