// Starting a job, for the tools that run on an MPI.
#pragma once

#include <cstdint>
#include <string_view>

#include "tools/installations.hpp"

namespace ucg::tools {

// Whether a launcher started this process.
bool is_launched();

// For a front's `main`. All ranks have the same command line, so rank 0 answers for them, and
// `front` is told to be quiet on the others.
int run_front(std::string_view tool, const Command& arguments,
              void (*front)(const Command& arguments, bool quiet));

// Takes UCG out of the MPI's own calls, where ucg_run or the site has put it.
void leave_host_alone();

enum class Binding : std::uint8_t { for_timing, launchers_own };

// `mpirun ... -n N PROGRAM`. It also sets the variables that this launcher needs. With `options`
// of the user's, those decide the placement.
Command launch_command(const Installation& mpi, unsigned ranks, Binding binding,
                       const Command& options, const Command& program);

}  // namespace ucg::tools
