// ucg_run: starts an unmodified MPI program with its collectives on UCG.
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "mpi/launcher.hpp"
#include "util/text.hpp"

namespace {

namespace fs = std::filesystem;
using ucg::from_environment;

// An MPI that this build has an adapter for.
struct HostMpi {
  std::string_view name;
  std::string_view major_version;
  std::string_view library;
  std::string_view adapter;     // from UCG's library folder
  std::string_view components;  // the host's own; empty if the adapter is preloaded
};

constexpr std::array mpis = {UCG_HOST_MPIS};

// As in env(1), so that they differ from what most programs return.
enum Status { own_failure = 125, cannot_run = 126, not_found = 127 };

struct Failure : std::runtime_error {
  explicit Failure(const std::string& why, Status exit_status = own_failure)
      : std::runtime_error(why), status(exit_status) {}
  Status status;
};

std::string list_mpis() {
  std::string text;
  for (const HostMpi& mpi : mpis)
    text += fmt::format("\n  {} {} ({})", mpi.name, mpi.major_version, mpi.library);
  return text;
}

void print_help() {
  fmt::print(R"(Usage: ucg_run [--mpi NAME] [--path LIST] PROGRAM [ARGUMENT...]

Runs an unmodified MPI program with its collectives on UCG. Put it between the launcher and the
program. It serves the MPI that the program is linked with or, for a script, the launcher's.

Options:
  --mpi NAME   Serve this MPI: openmpi or mpich. For a script with no launcher, or under srun,
               where the default is the first MPI below
  --path LIST  Look for the program in these folders first, as the info key "path" of
               MPI_Comm_spawn asks. Colons separate them
  --version    Print the version and the MPIs of this build
  -h, --help   Print this help

Examples:
  mpirun -n 4 ucg_run ./app
  mpirun -n 4 ucg_run python3 script.py
  UCX_BUILTIN_REPORT=stderr mpirun -n 4 ucg_run ./app           show what ran
  UCX_BUILTIN_ALLREDUCE_ALGORITHM=ring mpirun -n 4 ucg_run ./app

Exit status: the program's; or 125 for a bad command line or an MPI that this build does not
serve, 126 if the program cannot run, 127 if it is not found.

This build serves:{}
)",
             list_mpis());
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

// The MPI library that the program would load, as ldd finds it. A script has none.
std::optional<fs::path> linked_mpi(const fs::path& program) {
  Dl_info loader = {};
  if (dladdr(std::bit_cast<void*>(getauxval(AT_BASE)), &loader) == 0) return std::nullopt;
  const std::string command = fmt::format("exec {} --list {} 2>/dev/null", loader.dli_fname,
                                          ucg::shell_word(fs::absolute(program).native()));
  const std::unique_ptr<FILE, int (*)(FILE*)> listing(popen(command.c_str(), "r"), pclose);
  std::array<char, 2 * size_t{PATH_MAX}> text = {};
  while (listing && std::fgets(text.data(), text.size(), listing.get()) != nullptr) {
    // "\tlibmpi.so.40 => /usr/lib/libmpi.so.40 (0x00007f0000000000)"
    const std::string_view line = text.data();
    const auto is_named = [&](std::string_view name) { return line.substr(1).starts_with(name); };
    if (!is_named("libmpi.so") && !is_named("libmpich.so") && !is_named("libmpi_abi.so")) continue;
    const size_t start = line.find('/');
    const size_t end = line.rfind(" (");
    if (start < end) return line.substr(start, end - start);
  }
  return std::nullopt;
}

template <class Fits>
const HostMpi& mpi_for(const std::string& mpi, const Fits& fits) {
  const auto found = std::ranges::find_if(mpis, fits);
  if (found != mpis.end()) return *found;
  throw Failure(
      fmt::format("no route for {}. This UCG was built for:{}\nBuild one for another MPI "
                  "with 'meson setup build -Dmpi=PREFIX'.",
                  mpi, list_mpis()));
}

const HostMpi& choose_mpi(const fs::path& program, std::string_view asked) {
  if (!asked.empty()) {
    return mpi_for(fmt::format("--mpi {}", asked),
                   [&](const HostMpi& mpi) { return mpi.name == asked; });
  }
  if (const std::optional<fs::path> library = linked_mpi(program)) {
    return mpi_for(fmt::format("{}, which {} uses", library->string(), program.string()),
                   [&](const HostMpi& mpi) {
                     std::error_code absent;
                     return fs::equivalent(mpi.library, *library, absent);
                   });
  }
  const std::string_view launcher = ucg::mpi::launching_mpi();
  if (launcher.empty()) return mpis.front();
  if (launcher == "mpich")  // Its launcher serves other versions too.
    return mpi_for("this launcher's MPI, mpich",
                   [&](const HostMpi& mpi) { return mpi.name == launcher; });
  const std::string told = from_environment("OMPI_VERSION");  // from version 5 on
  const std::string major = told.empty() ? "4" : told.substr(0, told.find('.'));
  return mpi_for("this launcher's MPI, openmpi " + major, [&](const HostMpi& mpi) {
    return mpi.name == launcher && mpi.major_version == major;
  });
}

void add_component(const HostMpi& mpi, const fs::path& adapter) {
  // The variable replaces the default, without which Open MPI finds none of its own components.
  std::string others = from_environment("OMPI_MCA_mca_base_component_path");
  if (others.empty()) others = from_environment("OMPI_MCA_mca_component_path");
  if (others.empty())
    others = fmt::format("{}:{}/.openmpi/components", mpi.components, from_environment("HOME"));
  unsetenv("OMPI_MCA_mca_component_path");
  set_path("OMPI_MCA_mca_base_component_path", adapter.parent_path(), others);

  const std::string allowed = from_environment("OMPI_MCA_coll");
  if (!allowed.empty() && !allowed.starts_with('^') && allowed.find("ucg") == std::string::npos)
    setenv("OMPI_MCA_coll", (allowed + ",ucg").c_str(), 1);
}

// Last, so that the user's profilers see each call first.
void add_preload(fs::path adapter) {
  if (adapter.native().find(' ') != std::string::npos) {  // which LD_PRELOAD takes for a separator
    set_path("LD_LIBRARY_PATH", adapter.parent_path(), from_environment("LD_LIBRARY_PATH"));
    adapter = adapter.filename();
  }
  set_path("LD_PRELOAD", from_environment("LD_PRELOAD"), adapter);
}

[[noreturn]] void run(char** command, std::string_view asked, const std::string& folders) {
  const fs::path program = find_program(command[0], folders);
  const HostMpi& mpi = choose_mpi(program, asked);
  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path adapter = (bin / UCG_BIN_TO_LIB / mpi.adapter).lexically_normal();
  if (!fs::exists(adapter))
    throw Failure(fmt::format("{} is missing; run the installed ucg_run", adapter.string()));
  if (adapter.native().find(':') != std::string::npos)
    throw Failure(fmt::format("cannot load {}: the path holds a colon", adapter.string()));
  if (mpi.components.empty())
    add_preload(adapter);
  else
    add_component(mpi, adapter);

  execvp(program.c_str(), command);
  const int error = errno;
  throw Failure(fmt::format("{}: {}", command[0], std::strerror(error)),
                error == ENOENT ? not_found : cannot_run);
}

// Everything from the program's name on belongs to the program.
void obey(char** words) {
  std::string_view asked;
  std::string folders;
  for (; *words != nullptr && **words == '-'; ++words) {
    const std::string_view word = *words;
    if (word == "-h" || word == "--help") {
      print_help();
      return;
    }
    if (word == "--version") {
      fmt::print("ucg_run {}, for:{}\n", UCG_VERSION, list_mpis());
      return;
    }
    if (word == "--") {
      ++words;
      break;
    }
    if (word.starts_with("--mpi="))
      asked = word.substr(word.find('=') + 1);
    else if (word == "--mpi" && words[1] != nullptr)
      asked = *++words;
    else if (word == "--path" && words[1] != nullptr)
      folders = *++words;
    else
      throw Failure(fmt::format("cannot make sense of '{}'\nTry 'ucg_run --help'.", word));
  }
  if (*words == nullptr) throw Failure("no program to run\nTry 'ucg_run --help'.");
  run(words, asked, folders);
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
