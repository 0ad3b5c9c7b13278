// Keeps a library's arithmetic from setting off the program's traps, or raising its flags.
#pragma once

#include <cfenv>

namespace ucg {

// It is for every poll, so it avoids feholdexcept, which takes several times as long.
class FloatingPointGuard {
 public:
  FloatingPointGuard() : raised_(std::fetestexcept(FE_ALL_EXCEPT)) {
    fegetmode(&mode_);
    fesetmode(FE_DFL_MODE);
  }
  FloatingPointGuard(const FloatingPointGuard&) = delete;
  FloatingPointGuard& operator=(const FloatingPointGuard&) = delete;
  ~FloatingPointGuard() {
    if (const int ours = std::fetestexcept(FE_ALL_EXCEPT) & ~raised_) std::feclearexcept(ours);
    fesetmode(&mode_);
  }

 private:
  int raised_;
  femode_t mode_{};
};

}  // namespace ucg
