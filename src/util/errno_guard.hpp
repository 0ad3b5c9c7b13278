// The program's errno is its own.
#pragma once

#include <cerrno>

namespace ucg {

class ErrnoGuard {
 public:
  ErrnoGuard() = default;
  ErrnoGuard(const ErrnoGuard&) = delete;
  ErrnoGuard& operator=(const ErrnoGuard&) = delete;
  ~ErrnoGuard() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace ucg
