// How elements lie in a buffer: packed, and at any address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

namespace ucg::reduce {

template <class First, class Second>
struct Pair {
  First first;
  Second second;
};

template <class T>
using Complex = Pair<T, T>;

template <class T>
struct Packed {
  static constexpr std::size_t size = sizeof(T);

  static T load(const std::uint8_t* from) {
    T value;
    std::memcpy(&value, from, size);
    return value;
  }

  static void store(std::uint8_t* to, T value) {
    // The x87 format is padded with whatever the stack held, which would differ between ranks.
    constexpr bool x87 = std::numeric_limits<T>::is_iec559 && std::numeric_limits<T>::digits == 64;
    constexpr std::size_t used = x87 ? 10 : size;
    std::memcpy(to, &value, used);
    if constexpr (used < size) std::memset(to + used, 0, size - used);
  }
};

template <class First, class Second>
struct Packed<Pair<First, Second>> {
  static constexpr std::size_t size = sizeof(First) + sizeof(Second);

  static Pair<First, Second> load(const std::uint8_t* from) {
    return {Packed<First>::load(from), Packed<Second>::load(from + sizeof(First))};
  }

  static void store(std::uint8_t* to, Pair<First, Second> pair) {
    Packed<First>::store(to, pair.first);
    Packed<Second>::store(to + sizeof(First), pair.second);
  }
};

}  // namespace ucg::reduce
