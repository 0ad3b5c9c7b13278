#include "tools/installations.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <optional>
#include <sstream>

#include "mpi/launcher.h"
#include "tools/command_line.hpp"

namespace ucg::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::array launcher_names = {"mpirun", "mpiexec", "mpirun.openmpi", "mpirun.mpich"};

// Debian has both MPIs under one prefix.
std::optional<Installation> installation_of(const fs::path& launcher) {
  std::error_code absent;
  const fs::path real = fs::canonical(launcher, absent);
  if (absent) return std::nullopt;
  const bool is_hydra = real.filename().native().find("hydra") != std::string::npos;
  for (const std::string_view name :
       {"libmpi.so.40", "libmpich.so.12", "libmpi.so.12", "libmpi.so.0"})
    for (const char* folder : {"lib", "lib64", "lib/release", "lib/" UCG_MULTIARCH}) {
      const bool is_openmpi = name == "libmpi.so.40";
      const fs::path library = real.parent_path().parent_path() / folder / name;
      if (!(is_openmpi && is_hydra) && fs::exists(library, absent))
        return Installation{is_openmpi ? "openmpi" : "mpich", launcher, library};
    }
  return std::nullopt;
}

void add_launcher(const fs::path& launcher, std::vector<Installation>& all) {
  const std::optional<Installation> found = installation_of(launcher);
  const auto is_same = [&](const Installation& it) {
    return fs::equivalent(it.library, found->library);
  };
  if (found && std::ranges::none_of(all, is_same)) all.push_back(*found);
}

void add_folder(const fs::path& folder, std::vector<Installation>& all) {
  for (const char* name : launcher_names) add_launcher(folder / name, all);
}

// The nearest ancestor that is a launcher or its daemon.
fs::path own_launcher() {
  constexpr std::array<std::string_view, 5> beginnings = {"hydra_", "mpiexec", "mpirun", "orte",
                                                          "prte"};
  for (pid_t pid = getppid(); pid > 1;) {
    std::error_code hidden;
    fs::path program = fs::read_symlink(fmt::format("/proc/{}/exe", pid), hidden);
    const std::string name = program.filename();
    if (std::ranges::any_of(beginnings, [&](auto it) { return name.starts_with(it); }))
      return program;
    std::ifstream status(fmt::format("/proc/{}/status", std::exchange(pid, 0)));
    for (std::string word; status >> word;)
      if (word == "PPid:") status >> pid;
  }
  return {};
}

std::string_view launchers_abi() {
  if (ucg_launcher_is_openmpi()) return "openmpi";
  return ucg_launcher_is_hydra() ? "mpich" : "";
}

}  // namespace

std::vector<Installation> find_installations() {
  std::vector<Installation> all;
  if (!launchers_abi().empty()) add_launcher(own_launcher(), all);
  add_launcher(UCG_CHOSEN_LAUNCHER, all);
  std::istringstream path(from_environment("PATH") + ":" UCG_LAUNCHER_FOLDERS);
  for (std::string folder; std::getline(path, folder, ':');)
    if (!folder.empty()) add_folder(folder, all);
  return all;
}

Installation choose_installation(const std::string& asked) {
  const bool is_prefix = asked.find('/') != std::string::npos;
  std::vector<Installation> all;
  if (is_prefix)
    add_folder(fs::path(asked) / "bin", all);
  else
    all = find_installations();
  const std::string_view launching = launchers_abi();
  const std::string abi =
      asked.empty() || is_prefix ? std::string(launching) : in_lower_case(asked);
  if (!launching.empty() && abi != launching)
    throw UsageError(fmt::format("--mpi is {}, but the launcher is {}'s", abi, launching));
  std::string known;
  for (const Installation& mpi : all) {
    if (abi.empty() || abi == mpi.abi) return mpi;
    known += fmt::format(" {} ({})", mpi.abi, mpi.launcher.string());
  }
  throw UsageError(fmt::format(
      "found no MPI '{}'{}{}. --mpi takes openmpi, mpich or the prefix of an installation",
      is_prefix ? asked : abi, known.empty() ? "" : ", but only:", known));
}

fs::path installed(const fs::path& from_bin) {
  const fs::path path = fs::read_symlink("/proc/self/exe").parent_path() / from_bin;
  if (!fs::exists(path))
    throw std::runtime_error(path.string() + " is missing; run the installed " +
                             program_invocation_short_name);
  return fs::canonical(path);
}

Command worker_command(std::string_view worker, const Installation& mpi) {
  return {installed(UCG_BIN_TO_LIBEXEC "/load_worker"), mpi.library,
          installed(fmt::format("{}/ucg/{}_{}.so", UCG_BIN_TO_LIB, worker, mpi.abi))};
}

}  // namespace ucg::tools
