// The MPIs on this machine, and the tools' parts that run on them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tools/process.hpp"

namespace ucg::tools {

struct Installation {
  std::string abi;  // openmpi or mpich
  std::filesystem::path launcher, library;
};

// That of the launcher that started this process comes first, then that of -Dmpi, those on the
// PATH, and those that the build found.
std::vector<Installation> find_installations();

// The one that `asked` names by its ABI or its prefix, else the first. Throws UsageError.
Installation choose_installation(const std::string& asked);

// One of UCG's installed files, by its path from the folder of the tools.
std::filesystem::path installed(const std::filesystem::path& from_bin);

// Loads the MPI library, and then runs a worker such as "perf_worker" on it.
Command worker_command(std::string_view worker, const Installation& mpi);

}  // namespace ucg::tools
