// ucg_run: starts an unmodified MPI program with its collectives on UCG.
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "mpi/launcher.h"
#include "tools/run/watcher.hpp"
#include "util/text.hpp"

namespace {

namespace fs = std::filesystem;
using ucg::from_environment;

// As in env(1), so that they differ from what most programs return.
enum Status { own_failure = 125, cannot_run = 126, not_found = 127 };

struct Failure : std::runtime_error {
  explicit Failure(const std::string& why, Status exit_status = own_failure)
      : std::runtime_error(why), status(exit_status) {}
  Status status;
};

void print_help() {
  fmt::print(R"(Usage: ucg_run [--path LIST] PROGRAM [ARGUMENT...]

Runs an unmodified MPI program with its collectives on UCG. Put it between the launcher and the
program. It serves whichever MPI the program loads: Open MPI 4 or 5, MPICH, Intel MPI, MVAPICH, or
one with the standard ABI.

Options:
  --path LIST  Look for the program in these folders first, as the info key "path" of
               MPI_Comm_spawn asks. Colons separate them
  --mpi NAME   Has no effect
  --version    Print the version
  -h, --help   Print this help

Examples:
  mpirun -n 4 ucg_run ./app
  mpirun -n 4 ucg_run python3 script.py
  UCX_BUILTIN_REPORT=stderr mpirun -n 4 ucg_run ./app           show what ran
  UCX_BUILTIN_ALLREDUCE_ALGORITHM=ring mpirun -n 4 ucg_run ./app

Exit status: the program's; or 125 for a bad command line, 126 if the program cannot run, 127 if it
is not found.
)");
}

void set_path(const char* name, const std::string& first, const std::string& second) {
  const char* separator = first.empty() || second.empty() ? "" : ":";
  setenv(name, (first + separator + second).c_str(), 1);
}

std::optional<fs::path> find_in(const std::string& list, const std::string& name) {
  std::istringstream folders(list);
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path path = fs::path(folder.empty() ? "." : folder) / name;
    if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path)) return path;
  }
  return std::nullopt;
}

// Like Open MPI's launcher, this also looks in the current folder.
fs::path find_program(const std::string& name, const std::string& first_folders) {
  if (const std::optional<fs::path> path = find_in(first_folders, name)) return *path;
  if (name.find('/') != std::string::npos) return name;
  if (const std::optional<fs::path> path = find_in(from_environment("PATH") + ":.", name))
    return *path;
  throw Failure(fmt::format("{}: no such program", name), not_found);
}

// Returns its name for LD_PRELOAD.
std::string find_library(const char* name) {
  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  fs::path library = (bin / UCG_BIN_TO_LIB / name).lexically_normal();
  if (!fs::exists(library))
    throw Failure(fmt::format("{} is missing; run the installed ucg_run", library.string()));
  if (library.native().find(':') != std::string::npos)
    throw Failure(fmt::format("cannot load {}: the path holds a colon", library.string()));
  if (library.native().find(' ') != std::string::npos) {  // which LD_PRELOAD takes for a separator
    set_path("LD_LIBRARY_PATH", library.parent_path(), from_environment("LD_LIBRARY_PATH"));
    library = library.filename();
  }
  return library;
}

[[noreturn]] void run(char** command, const std::string& folders) {
  const fs::path program = find_program(command[0], folders);
  const bool is_enabled = ucg::parse_yes_or_no(from_environment("UCX_BUILTIN_ENABLE")) != false;
  // The heap comes before the user's allocator, and the stub after the user's profilers.
  if (is_enabled && ucg::parse_yes_or_no(from_environment("UCX_BUILTIN_HEAP")) == true)
    set_path("LD_PRELOAD", find_library("libucg_heap.so"), from_environment("LD_PRELOAD"));
  set_path("LD_PRELOAD", from_environment("LD_PRELOAD"), find_library("libucg_mpi.so"));
  if (is_enabled && ucg_launcher_rank() <= 0 && access(program.c_str(), X_OK) == 0)
    ucg::run::start_watcher();
  execvp(program.c_str(), command);
  const int error = errno;
  throw Failure(fmt::format("{}: {}", command[0], std::strerror(error)),
                error == ENOENT ? not_found : cannot_run);
}

// Everything from the program's name on belongs to the program.
void obey(char** words) {
  std::string folders;
  for (; *words != nullptr && **words == '-'; ++words) {
    const std::string_view word = *words;
    if (word == "-h" || word == "--help") {
      print_help();
      return;
    }
    if (word == "--version") {
      fmt::print("ucg_run {}\n", UCG_VERSION);
      return;
    }
    if (word == "--") {
      ++words;
      break;
    }
    if (word == "--mpi" && words[1] != nullptr)
      ++words;
    else if (word == "--path" && words[1] != nullptr)
      folders = *++words;
    else if (!word.starts_with("--mpi="))
      throw Failure(fmt::format("cannot make sense of '{}'\nTry 'ucg_run --help'.", word));
  }
  if (*words == nullptr) throw Failure("no program to run\nTry 'ucg_run --help'.");
  run(words, folders);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  try {
    obey(argv + 1);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ucg_run: %s\n", error.what());
    const auto* failure = dynamic_cast<const Failure*>(&error);
    return failure != nullptr ? failure->status : own_failure;
  }
}
