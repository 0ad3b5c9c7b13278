// The MPIs of this build, and how to start a job with each.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "tools/perf/options.hpp"
#include "tools/process.hpp"

namespace ucg::perf {

using tools::Command;

struct Host {
  std::string_view name;
  std::string_view launcher;
};

// This process's rank as text, if a launcher started it.
std::optional<std::string_view> launcher_rank();

// For a front's `main`. All ranks have the same command line, so rank 0 answers for them, and
// `front` is told to be quiet on the others.
int run_front(std::string_view tool, const Command& arguments,
              void (*front)(const Command& arguments, bool quiet));

// The one that the options name, else the launcher's, else the first.
const Host& choose_host(const Options& options);

// Takes UCG out of the MPI's own calls, where ucg_run or the site has put it.
void leave_host_alone();

// `mpirun ... -n N PROGRAM`. It also sets the variables that this launcher needs.
Command launch_command(const Host& host, const Options& options, const Command& program);

std::filesystem::path ucg_run_path();
// That of the program built for this host, such as "perf_worker".
std::filesystem::path libexec_path(std::string_view program, const Host& host);

}  // namespace ucg::perf
