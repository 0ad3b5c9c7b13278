// Writing so that a reader, or another job, never sees half a file.
#pragma once

#include <filesystem>
#include <string_view>

namespace ucg::tools {

// Both throw std::runtime_error, naming the file.
void write_atomically(const std::filesystem::path& path, std::string_view text);
// So that a job finds out before it measures.
void require_writable(const std::filesystem::path& path);

}  // namespace ucg::tools
