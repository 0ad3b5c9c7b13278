// SplitMix64: the same numbers on every rank and with every standard library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

class Random {
 public:
  template <class... Keys>
  explicit Random(Keys... keys) {
    ((state_ = next() ^ static_cast<std::uint64_t>(keys)), ...);
  }

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  // Both ends are included.
  int between(int least, int most) { return least + static_cast<int>(next() % (most - least + 1)); }
  bool one_in(int chances) { return next() % chances == 0; }

  template <class Range>
  const auto& pick(const Range& range) {
    return *std::next(std::begin(range), between(0, static_cast<int>(std::size(range)) - 1));
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<std::initializer_list<T>>(choices);
  }

 private:
  std::uint64_t state_ = 0;
};
