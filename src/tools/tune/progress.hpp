// A progress bar, if the job was started from a terminal.
#pragma once

#include <fstream>
#include <string_view>

namespace ucg::tune {

class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { terminal_ << "\r\x1b[K"; }

  void show(double fraction, std::string_view doing);

 private:
  std::ofstream terminal_;  // not open if there is none
};

}  // namespace ucg::tune
