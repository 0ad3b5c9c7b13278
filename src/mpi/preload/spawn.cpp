// Spawned processes inherit the launcher's environment and not ours. They start through ucg_run,
// or a communicator merged with them would have UCG on only some of its ranks.
#include <filesystem>
#include <string>
#include <vector>

#include "mpi/core/error.hpp"
#include "mpi/preload/interpose.hpp"

using namespace ucg::mpi;

namespace {

std::string path_of_ucg_run() {
  Dl_info where = {};
  dladdr(reinterpret_cast<void*>(path_of_ucg_run), &where);
  const std::filesystem::path folder = std::filesystem::absolute(where.dli_fname).parent_path();
  return (folder / UCG_LIB_TO_BIN / "ucg_run").lexically_normal();
}

// ucg_run's arguments for running `command`.
std::vector<char*> arguments_for(const char* command, char** arguments) {
  std::vector<char*> all;
  for (const char* word : {"--mpi", UCG_MPI_NAME, command}) all.push_back(const_cast<char*>(word));
  while (arguments != MPI_ARGV_NULL && *arguments != nullptr) all.push_back(*arguments++);
  all.push_back(nullptr);
  return all;
}

bool is_root(MPI_Comm comm, int root) {
  int rank = 0;
  return comm != MPI_COMM_NULL && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

}  // namespace

UCG_INTERPOSE(Comm_spawn,
              (const char* command, char** argv, int processes, MPI_Info info, int root,
               MPI_Comm comm, MPI_Comm* children, int* codes),
              (command, argv, processes, info, root, comm, children, codes)) {
  std::string runner;
  std::vector<char*> arguments;
  const int code = guarded([&] {
    if (!is_root(comm, root) || command == nullptr) return;
    runner = path_of_ucg_run();
    arguments = arguments_for(command, argv);
    command = runner.c_str();
    argv = arguments.data();
  });
  if (code != MPI_SUCCESS) return raise(comm, code);
  return UCG_HOST(PMPI_Comm_spawn)(command, argv, processes, info, root, comm, children, codes);
}

UCG_INTERPOSE(Comm_spawn_multiple,
              (int count, char** commands, char*** argvs, const int* processes,
               const MPI_Info* infos, int root, MPI_Comm comm, MPI_Comm* children, int* codes),
              (count, commands, argvs, processes, infos, root, comm, children, codes)) {
  std::string runner;
  std::vector<char*> runners;
  std::vector<std::vector<char*>> arguments;
  std::vector<char**> lists;
  const int code = guarded([&] {
    if (!is_root(comm, root) || commands == nullptr) return;
    runner = path_of_ucg_run();
    for (int index = 0; index < count; ++index) {
      char** own = argvs != MPI_ARGVS_NULL ? argvs[index] : MPI_ARGV_NULL;
      runners.push_back(runner.data());
      lists.push_back(arguments.emplace_back(arguments_for(commands[index], own)).data());
    }
    commands = runners.data();
    argvs = lists.data();
  });
  if (code != MPI_SUCCESS) return raise(comm, code);
  return UCG_HOST(PMPI_Comm_spawn_multiple)(count, commands, argvs, processes, infos, root, comm,
                                            children, codes);
}
