#include "tools/tune/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace ucg::tune {

// A rank's own standard error is a pipe to its launcher, so ask where the launcher's goes.
Progress::Progress() {
  std::string launcher = std::to_string(getppid());
  std::ifstream facts("/proc/" + launcher + "/stat");
  std::string name;
  std::string ignored;
  if (facts >> ignored >> name >> ignored && name.starts_with("(hydra_pmi")) facts >> launcher;
  std::error_code unreadable;
  const std::string errors =
      std::filesystem::read_symlink("/proc/" + launcher + "/fd/2", unreadable);
  if (errors.starts_with("/dev/pts/") || errors.starts_with("/dev/tty")) terminal_.open(errors);
}

void Progress::show(double fraction, std::string_view doing) {
  constexpr int width = 30;
  const auto full = static_cast<int>(std::clamp(fraction, 0.0, 1.0) * width);
  terminal_ << fmt::format("\r\x1b[K[{:#<{}}{:.<{}}] {:.44}", "", full, "", width - full, doing)
            << std::flush;
}

}  // namespace ucg::tune
