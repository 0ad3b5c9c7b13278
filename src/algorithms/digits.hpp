// The rounds of a logarithmic algorithm: one for each digit of a position, lowest first.
#pragma once

#include <cstdint>

namespace ucg {

struct Digit {
  std::uint32_t stride;  // the digit's weight
  std::uint32_t values;  // the radix, or fewer for the highest digit
};

class Digits {
 public:
  // The digits of the numbers below `size`.
  constexpr Digits(std::uint32_t size, std::uint32_t radix) : size_(size), radix_(radix) {}

  constexpr std::uint32_t count() const {
    std::uint32_t digits = 0;
    for (Digits rest = *this; rest != end(); ++rest) ++digits;
    return digits;
  }

  // It is its own iterator.
  struct End {};
  constexpr Digits begin() const { return *this; }
  static constexpr End end() { return {}; }
  constexpr bool operator==(End /*end*/) const { return stride_ >= size_; }
  constexpr void operator++() { stride_ *= radix_; }
  constexpr Digit operator*() const {
    const auto stride = static_cast<std::uint32_t>(stride_);
    return {stride, stride_ * radix_ <= size_ ? radix_ : (size_ - 1) / stride + 1};
  }

 private:
  std::uint32_t size_, radix_;
  std::uint64_t stride_ = 1;
};

}  // namespace ucg
