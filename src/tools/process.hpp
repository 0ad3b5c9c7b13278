// Starting other programs. They are looked up in PATH, and no shell sees their words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ucg::tools {

using Command = std::vector<std::string>;

// Both throw std::runtime_error if the program cannot run.
[[noreturn]] void replace_process(const Command& command);
// What it prints when it is given this to read. Also throws if it fails.
std::string output_of(const Command& command, std::string_view input = "");

}  // namespace ucg::tools
