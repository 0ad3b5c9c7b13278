// A hash that is the same in every process, whatever its compiler and library.
#pragma once

#include <cstdint>

namespace ucg {

// For a given seed, no two values give the same result.
constexpr std::uint64_t hash_combine(std::uint64_t seed, std::uint64_t value) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  std::uint64_t hash = ((seed + 1) * golden_ratio) ^ value;
  for (int round = 0; round < 2; ++round) hash = (hash ^ (hash >> 32U)) * golden_ratio;
  return hash ^ (hash >> 29U);
}

}  // namespace ucg
