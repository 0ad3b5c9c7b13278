// Pictures, made by programs such as gnuplot that read a script and print the result.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ucg::tools {

// Both throw std::runtime_error with the cause. No shell sees the command or the path.
std::string render(const std::vector<std::string>& command, std::string_view script);
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace ucg::tools
