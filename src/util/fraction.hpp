// An exact part of a whole, for lengths of any size.
#pragma once

#include <cstdint>

namespace ucg {

struct Fraction {
  // Rounds down.
  std::uint64_t of(std::uint64_t length) const {
    return static_cast<std::uint64_t>(__uint128_t{length} * part / whole);
  }
  bool operator<(const Fraction& other) const {
    return __uint128_t{part} * other.whole < __uint128_t{other.part} * whole;
  }

  std::uint64_t part = 1, whole = 1;
};

}  // namespace ucg
