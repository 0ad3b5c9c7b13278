// Keeps a library's arithmetic from setting off the program's traps, or raising its flags.
#pragma once

#include <atomic>
#include <cfenv>
#include <cstdint>
#include <cstring>

namespace ucg {

// It is for every poll, so it avoids feholdexcept, and sets no mode that is in force already.
class FloatingPointGuard {
 public:
  FloatingPointGuard() : raised_(std::fetestexcept(FE_ALL_EXCEPT)) {
    const std::uint64_t found = read(mode_);
    if (found == default_bits.load(std::memory_order_relaxed)) return;
    has_set_mode_ = true;
    fesetmode(FE_DFL_MODE);
    femode_t now{};
    default_bits.store(read(now), std::memory_order_relaxed);
  }
  FloatingPointGuard(const FloatingPointGuard&) = delete;
  FloatingPointGuard& operator=(const FloatingPointGuard&) = delete;
  ~FloatingPointGuard() {
    if (const int ours = std::fetestexcept(FE_ALL_EXCEPT) & ~raised_) std::feclearexcept(ours);
    if (has_set_mode_) fesetmode(&mode_);
  }

 private:
  static std::uint64_t read(femode_t& mode) {
    static_assert(sizeof mode <= sizeof(std::uint64_t));
    fegetmode(&mode);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &mode, sizeof mode);
    return bits;
  }

  // As last seen, since they may hold the flags too.
  static inline std::atomic<std::uint64_t> default_bits = UINT64_MAX;

  int raised_;
  bool has_set_mode_ = false;
  femode_t mode_{};
};

}  // namespace ucg
