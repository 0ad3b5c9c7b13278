#include "tools/files.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <random>

namespace ucg::tools {
namespace {

namespace fs = std::filesystem;

// A hidden file beside the real one.
class Draft {
 public:
  Draft(const fs::path& target, std::string_view text)
      : target_(fs::weakly_canonical(target)),
        path_(target_.parent_path() /
              fmt::format(".{}.{:08x}", target_.filename().string(), std::random_device()())) {
    if (fs::exists(target_) && !fs::is_regular_file(target_))
      throw std::runtime_error("cannot write " + target.string() + ": it is not a plain file");
    std::ofstream file(path_);
    file << text;
    file.close();
    if (file) return;
    const std::error_code cause(errno, std::generic_category());
    discard();
    throw std::system_error(cause, "cannot write " + target.string());
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { discard(); }

  void publish() const { fs::rename(path_, target_); }

 private:
  void discard() const {
    std::error_code gone_already;
    fs::remove(path_, gone_already);
  }

  fs::path target_, path_;
};

}  // namespace

void write_atomically(const fs::path& path, std::string_view text) { Draft(path, text).publish(); }

void require_writable(const fs::path& path) { const Draft trial(path, ""); }

}  // namespace ucg::tools
