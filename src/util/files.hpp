// Writing so that a reader never sees half a file, and no job loses another's results.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ucg {

// All of these throw std::runtime_error, naming the file.

void write_atomically(const std::filesystem::path& path, std::string_view text);
// So that a job finds out before it measures.
void require_writable(const std::filesystem::path& path);

// Results under a name that other jobs may use too. What is there moves to NAME.old, and that to
// NAME.old.1 or the next free number.
class ResultFile {
 public:
  enum class Others : std::uint8_t {
    move,
    leave,  // ours becomes NAME.1, or takes the next free number
  };

  explicit ResultFile(std::filesystem::path path, Others others = Others::move);

  // Replaces what this object wrote before, and leaves alone a job that has taken the name since.
  // Returns what the user must be told, if ours got a number.
  std::string write(std::string_view text);

 private:
  std::string make_room();

  std::filesystem::path path_;
  Others others_;
  std::optional<std::string> written_;
};

}  // namespace ucg
