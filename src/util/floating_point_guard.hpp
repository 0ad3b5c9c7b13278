// The floating-point state in which UCG and its libraries compute.
#pragma once

#include <atomic>
#include <cfenv>
#include <cstdint>
#include <cstring>

namespace ucg {

// Keeps a library's arithmetic from setting off the program's traps, or raising its flags.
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

// Computes with the rounding that another call had, and with no traps.
class BorrowedFloatingPointMode {
 public:
  explicit BorrowedFloatingPointMode(const femode_t& mode) {
    fegetmode(&own_);
    differs_ = std::memcmp(&own_, &mode, sizeof mode) != 0;
    if (!differs_) return;
    fesetmode(&mode);
    fedisableexcept(FE_ALL_EXCEPT);
  }
  BorrowedFloatingPointMode(const BorrowedFloatingPointMode&) = delete;
  BorrowedFloatingPointMode& operator=(const BorrowedFloatingPointMode&) = delete;
  ~BorrowedFloatingPointMode() {
    if (differs_) fesetmode(&own_);
  }

 private:
  femode_t own_{};
  bool differs_;
};

}  // namespace ucg
