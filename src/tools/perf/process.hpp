// Starting other programs.
#pragma once

#include <string>
#include <vector>

namespace ucg::perf {

using Command = std::vector<std::string>;

// Both look the program up in PATH, and throw std::runtime_error if it cannot run.
[[noreturn]] void replace_process(const Command& command);
// Its standard output. Also throws if the program fails.
std::string output_of(const Command& command);

}  // namespace ucg::perf
