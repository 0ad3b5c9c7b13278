// What each built-in operation makes of two elements. The vector kernels must give the same bits.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include "reduce/elements.hpp"

namespace ucg::reduce {

// CPUs differ in which NaN they pass on or make, and compilers swap operands, so we choose.
template <std::floating_point T>
T nan_from(T left, T right) {
  if (std::isnan(left)) return left;
  return std::isnan(right) ? right : std::numeric_limits<T>::quiet_NaN();
}

template <std::floating_point T>
T settle_nan(T result, T left, T right) {
  return std::isnan(result) ? nan_from(left, right) : result;
}

struct Sum {
  template <std::unsigned_integral T>
  static T apply(T left, T right) {
    return left + right;
  }
  template <std::floating_point T>
  static T apply(T left, T right) {
    return settle_nan(left + right, left, right);
  }
};

struct Product {
  template <std::unsigned_integral T>
  static T apply(T left, T right) {
    using Wrapping = std::common_type_t<T, unsigned>;  // a narrow type would be promoted to int
    return Wrapping{left} * Wrapping{right};
  }
  template <std::floating_point T>
  static T apply(T left, T right) {
    return settle_nan(left * right, left, right);
  }
  template <class T>
  static Complex<T> apply(Complex<T> left, Complex<T> right) {
    const T real = apply(left.first, right.first);
    const T lost = apply(left.second, right.second);
    return {settle_nan(real - lost, real, lost),
            Sum::apply(apply(left.first, right.second), apply(left.second, right.first))};
  }
};

template <bool least>
struct Extreme {
  template <class T>
  static T apply(T left, T right) {
    if constexpr (std::floating_point<T>) {
      if (std::isunordered(left, right)) return nan_from(left, right);
      if (left == right) return std::signbit(left) == least ? left : right;
    }
    return (left < right) == least ? left : right;
  }
};
using Min = Extreme<true>;
using Max = Extreme<false>;

template <bool least>
struct ExtremeLocation {
  template <class Value, class Index>
  static Pair<Value, Index> apply(Pair<Value, Index> left, Pair<Value, Index> right) {
    if (beats(left.first, right.first)) return left;
    if (beats(right.first, left.first)) return right;
    return right.second < left.second ? right : left;
  }

  template <class Value>
  static bool beats(Value one, Value other) {
    if constexpr (std::floating_point<Value>) {
      if (std::isunordered(one, other)) return !std::isnan(other);
    }
    return least ? one < other : other < one;
  }
};
using MinLocation = ExtremeLocation<true>;
using MaxLocation = ExtremeLocation<false>;

struct BitAnd {
  template <class T>
  static T apply(T left, T right) {
    return left & right;
  }
};

struct BitOr {
  template <class T>
  static T apply(T left, T right) {
    return left | right;
  }
};

struct BitXor {
  template <class T>
  static T apply(T left, T right) {
    return left ^ right;
  }
};

template <class BitOp>
struct Logical {
  template <class T>
  static T apply(T left, T right) {
    return BitOp::apply(T{left != 0}, T{right != 0});
  }
};

}  // namespace ucg::reduce
