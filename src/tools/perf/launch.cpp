#include "tools/perf/launch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <sstream>

#include "mpi/launcher.hpp"
#include "tools/command_line.hpp"
#include "topo/locality.hpp"
#include "util/text.hpp"

namespace ucg::perf {
namespace {

namespace fs = std::filesystem;

constexpr std::array hosts = {UCG_HOSTS};

void set_default(const char* name, const char* value) { setenv(name, value, 0); }

enum class Placement : std::uint8_t {
  as_asked,  // the user's own launcher options decide
  core_each,
  unbound,
  oversubscribed,
};

Placement placement_for(unsigned ranks, const Options& options) {
  if (!options.launcher_options.empty()) return Placement::as_asked;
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

fs::path installed(const fs::path& from_bin) {
  const fs::path path = (fs::read_symlink("/proc/self/exe").parent_path() / from_bin);
  if (!fs::exists(path))
    throw std::runtime_error(path.string() + " is missing; run the installed " +
                             program_invocation_short_name);
  return fs::canonical(path);
}

}  // namespace

std::optional<std::string_view> launcher_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"})
    if (const char* rank = std::getenv(name)) return rank;
  return std::nullopt;
}

int run_front(std::string_view tool, const Command& arguments,
              void (*front)(const Command& arguments, bool quiet)) {
  return tools::run_tool(tool, [&] {
    const bool quiet = launcher_rank().value_or("0") != "0";
    try {
      front(arguments, quiet);
    } catch (const tools::UsageError&) {
      if (!quiet) throw;
    }
    return EXIT_SUCCESS;
  });
}

const Host& choose_host(const Options& options) {
  const std::string_view launching = mpi::launching_mpi();
  const std::string name =
      options.mpi.empty() ? std::string(launching) : in_lower_case(options.mpi);
  if (!launching.empty() && name != launching)
    throw tools::UsageError(fmt::format("--mpi is {}, but the launcher is {}'s", name, launching));
  std::string built;
  for (const Host& host : hosts) {
    if (name.empty() || name == host.name) return host;
    built += fmt::format(" {}", host.name);
  }
  throw tools::UsageError(
      fmt::format("this build is not for the MPI '{}', but for:{}", name, built));
}

void leave_host_alone() {
  setenv("OMPI_MCA_coll_ucg_priority", "-1", 1);
  std::istringstream preloads(from_environment("LD_PRELOAD"));
  std::string others;
  for (std::string library; getline(preloads, library, ':');)
    if (!fs::path(library).filename().native().starts_with("libucg_")) others += library + ':';
  setenv("LD_PRELOAD", others.c_str(), 1);
}

Command launch_command(const Host& host, const Options& options, const Command& program) {
  const unsigned ranks = options.ranks.value_or(2);
  const Placement placement = placement_for(ranks, options);
  const bool loopback = from_environment("UCX_NET_DEVICES") == "lo";
  Command command = {std::string(host.launcher)};
  for (const Command& words :
       {host.name == "mpich" ? mpich_options(placement, loopback)
                             : openmpi_options(placement, loopback),
        options.launcher_options, Command{"-n", std::to_string(ranks)}, program})
    command.insert(command.end(), words.begin(), words.end());
  return command;
}

fs::path ucg_run_path() { return installed("ucg_run"); }

fs::path libexec_path(std::string_view program, const Host& host) {
  return installed(fs::path(UCG_BIN_TO_LIBEXEC) / fmt::format("{}_{}", program, host.name));
}

}  // namespace ucg::perf
