#include "util/files.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <chrono>
#include <fstream>
#include <iterator>
#include <random>
#include <thread>
#include <utility>

namespace ucg {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// A hidden file beside the real one.
class Draft {
 public:
  Draft(const fs::path& target, std::string_view text)
      : target_(fs::weakly_canonical(target)),
        path_(target_.parent_path() /
              fmt::format(".ucg-{:08x}{:08x}", std::random_device()(), std::random_device()())) {
    const fs::file_status old = fs::status(target_);
    if (exists(old) && !is_regular_file(old))
      throw std::runtime_error("cannot write " + target.string() + ": it is not a plain file");
    std::ofstream file(path_);
    if (std::error_code unsupported; file && exists(old))
      fs::permissions(path_, old.permissions(), unsupported);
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

  const fs::path& target() const { return target_; }
  void publish(const fs::path& name) const { fs::rename(path_, name); }

 private:
  void discard() const {
    std::error_code gone_already;
    fs::remove(path_, gone_already);
  }

  fs::path target_, path_;
};

// Jobs take turns to rename. The lock is a folder, as many cluster file systems have no flock.
class Lock {
 public:
  explicit Lock(const fs::path& file)
      : path_(file.parent_path() / fmt::format(".{:.200}.lock", file.filename().string())) {
    // A holder that takes longer has died.
    const Clock::time_point deadline = Clock::now() + std::chrono::seconds(5);
    for (std::error_code error; !fs::create_directory(path_, error) && Clock::now() < deadline;)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    std::error_code gone_already;
    fs::remove(path_, gone_already);
  }

 private:
  fs::path path_;
};

fs::path with_free_number(const fs::path& path) {
  for (unsigned number = 1;; ++number)
    if (fs::path name = fmt::format("{}.{}", path.string(), number);
        !exists(fs::symlink_status(name)))
      return name;
}

bool holds(const fs::path& path, std::string_view text) {
  std::ifstream file(path);
  return std::equal(text.begin(), text.end(), std::istreambuf_iterator(file),
                    std::istreambuf_iterator<char>());
}

}  // namespace

void write_atomically(const fs::path& path, std::string_view text) {
  const Draft draft(path, text);
  draft.publish(draft.target());
}

void require_writable(const fs::path& path) { const Draft trial(path, ""); }

ResultFile::ResultFile(fs::path path, Others others) : path_(std::move(path)), others_(others) {}

std::string ResultFile::write(std::string_view text) {
  const Draft draft(path_, text);
  path_ = draft.target();
  const Lock lock(path_);
  const bool is_free = !exists(path_) || (written_ && holds(path_, *written_));
  std::string news = is_free ? "" : make_room();
  draft.publish(path_);
  written_ = text;
  return news;
}

std::string ResultFile::make_room() {
  if (written_ || others_ == Others::leave) {
    const fs::path taken = std::exchange(path_, with_free_number(path_));
    return fmt::format("{} is another job's, so this one writes {}", taken.string(),
                       path_.string());
  }
  const fs::path old = path_.string() + ".old";
  if (exists(fs::symlink_status(old))) fs::rename(old, with_free_number(old));
  fs::copy_file(path_, old);  // so that the name never goes missing
  return {};
}

}  // namespace ucg
