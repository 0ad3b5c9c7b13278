// The cost model's numbers. They are integers underneath, so ranks agree on them whatever their
// CPU, compiler flags or rounding mode, and no floating-point exception is raised.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>

namespace ucg {

// 96 bits before the point and 32 after it. Results stop at zero and at the greatest value.
class Fixed {
 public:
  constexpr Fixed() = default;
  constexpr Fixed(std::uint64_t whole) : bits_(Bits{whole} << point) {}
  Fixed(std::floating_point auto) = delete;

  // The nearest integer that 64 bits can hold.
  constexpr std::uint64_t rounded() const {
    const Bits whole = (*this + of_bits(one / 2)).bits_ >> point;
    return whole > UINT64_MAX ? UINT64_MAX : static_cast<std::uint64_t>(whole);
  }
  // A near multiple of 1/1024, so that what truncation has lost does not break a tie. The step from
  // one to the next is not halfway, where exact results often lie.
  constexpr Fixed coarse() const {
    constexpr Bits grain = one / 1024;
    return of_bits((*this + of_bits(grain / 3)).bits_ / grain * grain);
  }
  // For the tools alone.
  explicit operator double() const { return static_cast<double>(bits_) / one; }

  constexpr auto operator<=>(const Fixed&) const = default;

  friend constexpr Fixed operator+(Fixed left, Fixed right) {
    const Bits sum = left.bits_ + right.bits_;
    return of_bits(sum < left.bits_ ? most : sum);
  }
  friend constexpr Fixed operator-(Fixed left, Fixed right) {
    return of_bits(left.bits_ > right.bits_ ? left.bits_ - right.bits_ : 0);
  }
  friend constexpr Fixed operator*(Fixed left, Fixed right) {
    if ((left.bits_ | right.bits_) > UINT64_MAX) [[unlikely]]
      return wide_product(left.bits_, right.bits_);
    return of_bits(left.bits_ * right.bits_ >> point);
  }
  // `right` is not zero. Where `left` exceeds 64 bits, the quotient has no fraction.
  friend constexpr Fixed operator/(Fixed left, Fixed right) {
    if (left.bits_ > most >> point) [[unlikely]]
      return product(left.bits_ / right.bits_, one);
    return of_bits((left.bits_ << point) / right.bits_);
  }

 private:
  __extension__ using Bits = unsigned __int128;
  static constexpr unsigned point = 32;
  static constexpr Bits one = Bits{1} << point, most = ~Bits{0};

  static constexpr Fixed of_bits(Bits bits) {
    Fixed number;
    number.bits_ = bits;
    return number;
  }
  static constexpr Fixed product(Bits left, Bits right) {
    Bits bits = 0;
    return of_bits(__builtin_mul_overflow(left, right, &bits) ? most : bits);
  }
  [[gnu::noinline]] static constexpr Fixed wide_product(Bits left, Bits right) {
    const Bits fraction = left % one;
    return product(left / one, right) +
           of_bits(fraction * (right / one) + fraction * (right % one) / one);
  }

  Bits bits_ = 0;
};

}  // namespace ucg
