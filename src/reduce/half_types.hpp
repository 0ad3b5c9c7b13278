// The two 16-bit floating-point formats. Integer arithmetic converts them, so that the bits depend
// on neither the CPU nor its mode. Narrowing rounds to nearest, and ties to even.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace ucg::reduce {

inline constexpr std::uint32_t float_sign = 0x8000'0000, float_infinity = 0x7F80'0000;

constexpr std::uint32_t round_off(std::uint32_t bits, unsigned dropped) {
  return (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1U)) >> dropped;
}

struct BFloat16 {
  static constexpr std::uint16_t quiet_nan = 0x7FC0;

  static float widen(std::uint16_t bits) {
    return std::bit_cast<float>(std::uint32_t{bits} << 16U);
  }
  static std::uint16_t narrow(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return (bits & ~float_sign) > float_infinity ? quiet_nan : round_off(bits, 16);
  }
};

struct Float16 {
  static constexpr std::uint16_t quiet_nan = 0x7E00, infinity = 0x7C00, least_normal = 0x0400;
  static constexpr std::uint32_t bias_difference = (127U - 15U) << 23U;

  static float widen(std::uint16_t bits) {
    const std::uint32_t magnitude = bits & 0x7FFFU;
    std::uint32_t wide = (magnitude << 13U) + bias_difference;
    if (magnitude >= infinity) wide |= float_infinity;
    if (magnitude < least_normal)
      wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    return std::bit_cast<float>(((bits & 0x8000U) << 16U) | wide);
  }
  static std::uint16_t narrow(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = bits & ~float_sign;
    if (magnitude > float_infinity) return quiet_nan;
    const std::uint32_t exponent = magnitude >> 23U;
    const std::uint32_t significand = (magnitude & 0x7F'FFFFU) | 0x80'0000U;
    const std::uint32_t narrowed = exponent > 127 - 15
                                       ? round_off(magnitude - bias_difference, 13)
                                       : round_off(significand, std::min(126 - exponent, 25U));
    return ((bits & float_sign) >> 16U) | std::min<std::uint32_t>(narrowed, infinity);
  }
};

}  // namespace ucg::reduce
