// ucg_info --doctor: what this host lacks, and a trial run under each MPI.
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <regex>
#include <thread>

#include "tools/info/commands.hpp"
#include "tools/installations.hpp"
#include "tools/launch.hpp"
#include "topo/locality.hpp"
#include "transport/network.hpp"
#include "transport/shm/single_copy.hpp"
#include "util/text.hpp"

namespace ucg::info {
namespace {

namespace fs = std::filesystem;

void print_line(std::string_view title, std::string_view text) {
  fmt::print("  {:<15}{}\n", fmt::format("{}:", title), printable(text));
}

void print_check(std::string_view title, bool holds, std::string_view state,
                 std::string_view advice) {
  print_line(title, holds ? std::string(state) : fmt::format("{}. MISSING: {}", state, advice));
}

// A child reads this process, which has allowed it as UCX does.
bool single_copy_works() {
  const std::byte secret{42};
  const pid_t parent = getpid();
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  const pid_t child = fork();
  if (child == 0) {
    std::byte seen{};
    _exit(read_process(parent, reinterpret_cast<std::uintptr_t>(&secret), {&seen, 1}) ? 0 : 1);
  }
  int status = 1;
  waitpid(child, &status, 0);
  prctl(PR_SET_PTRACER, 0);
  return status == 0;
}

void check_limit(std::string_view title, int resource, rlim_t wanted, std::string_view advice) {
  rlimit limit{};
  getrlimit(resource, &limit);
  print_check(title, limit.rlim_cur >= wanted,
              limit.rlim_cur == RLIM_INFINITY ? "unlimited" : std::to_string(limit.rlim_cur),
              advice);
}

void check_host(const Settings& settings, const Locality& here) {
  fmt::print("This host\n");
  const bool is_on = read_setting("ENABLE") == "y";
  print_check("UCG", is_on, is_on ? "on" : "off", "UCX_BUILTIN_ENABLE=n turns it off");
  const bool works = single_copy_works();
  print_check("Single copy", works, works ? "allowed" : "refused",
              "long messages are copied twice. See kernel.yama.ptrace_scope, and a container's "
              "seccomp profile");
  std::uint64_t largest_segment = 0;
  std::ifstream("/proc/sys/kernel/shmmax") >> largest_segment;
  const std::size_t arena =
      ArenaMemory::bytes_with(SlotCounts::for_node(std::thread::hardware_concurrency()));
  print_check("Shared memory", largest_segment >= 2 * arena,
              fmt::format("{} MiB a rank", arena >> 20U), "kernel.shmmax is too low for that");
  // Over TCP, a rank has a socket for each peer.
  check_limit("Open files", RLIMIT_NOFILE, 4096, "a large job needs ulimit -n 4096 or more");
  check_limit("Locked memory", RLIMIT_MEMLOCK,
              detect_rdma(settings.transport == Transport::ofi) ? RLIM_INFINITY : 0,
              "RDMA needs ulimit -l unlimited");
  print_line("CPUs", std::to_string(here.machine_cpus));
}

// The rest of the first line that begins so.
std::string after(const std::string& output, const std::string& beginning) {
  std::smatch found;
  const std::regex line("(?:^|\n)" + beginning + "[ \t]*([^\n]*)");
  return std::regex_search(output, found, line) ? found[1].str() : "";
}

// With standard error, and whatever the exit status.
std::string run_briefly(const tools::Command& command) {
  tools::Command all = {"sh", "-c", R"(timeout -k 5 60 "$@" 2>&1; echo "status $?")", "sh"};
  all.insert(all.end(), command.begin(), command.end());
  return tools::output_of(all);
}

// By another ucg_info, which runs on the MPI's UCX.
void print_devices(const fs::path& ucp) {
  const std::string listing =
      run_briefly({"env",
                   fmt::format("LD_LIBRARY_PATH={}:{}", ucp.parent_path().string(),
                               from_environment("LD_LIBRARY_PATH")),
                   tools::installed("ucg_info"), "--topology"});
  print_line("UCX",
             fmt::format("{} ({})", after(listing, "UCX:"), ucp.lexically_normal().string()));
  print_line("Devices", after(listing, "Devices:"));
}

// Returns whether UCG ran.
bool try_mpi(const tools::Installation& mpi, const Locality& here) {
  fmt::print("\n{}\n", printable(mpi.library.string()));
  tools::Command job = {"env", "UCX_BUILTIN_REPORT=stdout", tools::installed("ucg_run")};
  for (const std::string& word : tools::worker_command("doctor_probe", mpi)) job.push_back(word);
  const std::string output =
      run_briefly(tools::launch_command(mpi, 2, tools::Binding::launchers_own, {}, job));
  const auto fact = [&](const char* name) { return after(output, std::string("probe ") + name); };
  const auto ran_on_ucg = [&](const char* collective) {
    const std::string row = after(output, std::string(collective) + " ");
    return !row.empty() && !row.starts_with("host");
  };
  print_line("Launcher", mpi.launcher.string());
  if (!fact("version").empty())
    print_line("Version", std::regex_replace(fact("version"), std::regex("\\s+"), " "));
  if (!ran_on_ucg("barrier") || after(output, "status") != "0") {
    const std::string said = after(output, "UCG:");
    print_line("UCG", fmt::format("DOES NOT RUN: {:.1000}", said.empty() ? output : said));
    return false;
  }
  print_line("UCG", ran_on_ucg("bcast") ? "runs all collectives" : "runs the blocking collectives");
  print_line("Route", fact("component").empty() ? "preloaded, " + fact("adapter")
                                                : "component, " + fact("component"));
  print_devices(fact("ucx"));
  const bool is_bound = here.machine_cpus == 1 || std::stoul(fact("cpus")) < here.machine_cpus;
  print_check("Binding", is_bound, is_bound ? "the launcher binds ranks" : "ranks are unbound",
              "UCG cannot follow sockets and caches. Give the launcher --bind-to core");
  return true;
}

}  // namespace

bool run_doctor(const Settings& settings) {
  const Locality here = detect_locality();
  check_host(settings, here);
  const std::vector<tools::Installation> all = tools::find_installations();
  if (all.empty()) fmt::print("\nThere is no mpirun or mpiexec on the PATH\n");
  bool runs = !all.empty();
  for (tools::Installation mpi : all) {
    std::fflush(stdout);
    runs &= try_mpi(mpi, here);
    if (mpi.abi != "mpich" || !fs::exists(mpi.library.replace_filename("libmpi_abi.so.1")))
      continue;
    mpi.abi = "standard";
    runs &= try_mpi(mpi, here);
  }
  return runs;
}

}  // namespace ucg::info
