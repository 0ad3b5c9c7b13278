// Spawned processes inherit the launcher's environment and not ours. They start through ucg_run,
// or a communicator merged with them would have UCG on only some of its ranks.
#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "mpi/core/error.hpp"
#include "mpi/core/libucg.hpp"
#include "mpi/preload/interpose.hpp"

using namespace ucg::mpi;

namespace {

std::string path_of_ucg_run() { return library_folder() + UCG_LIB_TO_BIN "/ucg_run"; }

// The arguments and the info with which ucg_run starts one command.
class Launch {
 public:
  Launch(const char* command, char** own_arguments, MPI_Info own_info) : info(own_info) {
    int has_path = 0;
    if (info != MPI_INFO_NULL)
      check(PMPI_Info_get(info, "path", MPI_MAX_INFO_VAL, path_.data(), &has_path));
    if (has_path) add({"--path", path_.data()});
    add({"--", command});
    while (own_arguments != nullptr && *own_arguments != nullptr) add({*own_arguments++});
    add({nullptr});
    if (!has_path) return;
    // Or the launcher would look for ucg_run there.
    check(PMPI_Info_dup(own_info, &info));
    owns_info_ = true;
    PMPI_Info_delete(info, "path");
  }
  Launch(const Launch&) = delete;
  ~Launch() {
    if (owns_info_) PMPI_Info_free(&info);
  }

  std::vector<char*> arguments;
  MPI_Info info;

 private:
  void add(std::initializer_list<const char*> words) {
    for (const char* word : words) arguments.push_back(const_cast<char*>(word));
  }

  std::array<char, MPI_MAX_INFO_VAL + 1> path_ = {};
  bool owns_info_ = false;
};

bool must_redirect(MPI_Comm comm, int root) {
  int rank = 0;
  return is_serving() && comm != MPI_COMM_NULL && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS &&
         rank == root;
}

}  // namespace

UCG_INTERPOSE(Comm_spawn)(const char* command, char** argv, int processes, MPI_Info info, int root,
                          MPI_Comm comm, MPI_Comm* children, int* codes) {
  std::string runner;
  std::optional<Launch> launch;
  const int code = guarded([&] {
    if (!must_redirect(comm, root) || command == nullptr) return;
    runner = path_of_ucg_run();
    argv = launch.emplace(command, argv, info).arguments.data();
    info = launch->info;
    command = runner.c_str();
  });
  if (code != MPI_SUCCESS) return raise(comm, code);
  return PMPI_Comm_spawn(command, argv, processes, info, root, comm, children, codes);
}

UCG_INTERPOSE(Comm_spawn_multiple)(int count, char** commands, char*** argvs, const int* processes,
                                   const MPI_Info* infos, int root, MPI_Comm comm,
                                   MPI_Comm* children, int* codes) {
  std::string runner;
  std::vector<char*> runners;
  std::deque<Launch> launches;
  std::vector<char**> lists;
  std::vector<MPI_Info> their_infos;
  const int code = guarded([&] {
    if (!must_redirect(comm, root) || commands == nullptr || infos == nullptr) return;
    runner = path_of_ucg_run();
    for (int index = 0; index < count; ++index) {
      char** own = argvs != nullptr ? argvs[index] : nullptr;
      runners.push_back(runner.data());
      lists.push_back(launches.emplace_back(commands[index], own, infos[index]).arguments.data());
      their_infos.push_back(launches.back().info);
    }
    commands = runners.data();
    argvs = lists.data();
    infos = their_infos.data();
  });
  if (code != MPI_SUCCESS) return raise(comm, code);
  return PMPI_Comm_spawn_multiple(count, commands, argvs, processes, infos, root, comm, children,
                                  codes);
}
