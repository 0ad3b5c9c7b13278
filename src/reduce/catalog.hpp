// Which operations apply to which types. `Loop<Op, T>::run` is the kernel for one such pair.
#pragma once

#include <cstdint>
#include <type_traits>

#include "reduce/kernels.hpp"
#include "reduce/operations.hpp"

namespace ucg::reduce {

template <template <class Op, class T> class Loop>
class Catalog {
 public:
  static Kernel find(ucg_type_t type, ucg_op_t op) {
    switch (type) {
      case UCG_TYPE_UINT8: return for_integer<std::uint8_t>(op);
      case UCG_TYPE_UINT16: return for_integer<std::uint16_t>(op);
      case UCG_TYPE_UINT32: return for_integer<std::uint32_t>(op);
      case UCG_TYPE_UINT64: return for_integer<std::uint64_t>(op);
      case UCG_TYPE_INT8: return for_integer<std::int8_t>(op);
      case UCG_TYPE_INT16: return for_integer<std::int16_t>(op);
      case UCG_TYPE_INT32: return for_integer<std::int32_t>(op);
      case UCG_TYPE_INT64: return for_integer<std::int64_t>(op);
      case UCG_TYPE_FLOAT: return for_real<float>(op);
      case UCG_TYPE_DOUBLE: return for_real<double>(op);
      case UCG_TYPE_LONG_DOUBLE: return for_real<long double>(op);
      case UCG_TYPE_FLOAT_COMPLEX: return for_complex<float>(op);
      case UCG_TYPE_DOUBLE_COMPLEX: return for_complex<double>(op);
      case UCG_TYPE_LONG_DOUBLE_COMPLEX: return for_complex<long double>(op);
      case UCG_TYPE_INT16_INT32: return for_pair<std::int16_t, std::int32_t>(op);
      case UCG_TYPE_INT32_INT32: return for_pair<std::int32_t, std::int32_t>(op);
      case UCG_TYPE_INT64_INT32: return for_pair<std::int64_t, std::int32_t>(op);
      case UCG_TYPE_FLOAT_INT32: return for_pair<float, std::int32_t>(op);
      case UCG_TYPE_DOUBLE_INT32: return for_pair<double, std::int32_t>(op);
      case UCG_TYPE_LONG_DOUBLE_INT32: return for_pair<long double, std::int32_t>(op);
      case UCG_TYPE_FLOAT_FLOAT: return for_pair<float, float>(op);
      case UCG_TYPE_DOUBLE_DOUBLE: return for_pair<double, double>(op);
      case UCG_TYPE_BOOL: return for_bool(op);
      default: return nullptr;
    }
  }

 private:
  static Kernel for_bool(ucg_op_t op) {
    switch (op) {
      case UCG_OP_SUM:
      case UCG_OP_MAX:
      case UCG_OP_LOR:
      case UCG_OP_BOR: return for_integer<std::uint8_t>(UCG_OP_LOR);
      case UCG_OP_PROD:
      case UCG_OP_MIN:
      case UCG_OP_LAND:
      case UCG_OP_BAND: return for_integer<std::uint8_t>(UCG_OP_LAND);
      case UCG_OP_LXOR:
      case UCG_OP_BXOR: return for_integer<std::uint8_t>(UCG_OP_LXOR);
      default: return nullptr;
    }
  }

  template <class T>
  static Kernel for_integer(ucg_op_t op) {
    using Bits = std::make_unsigned_t<T>;  // only comparisons see the sign
    switch (op) {
      case UCG_OP_SUM: return Loop<Sum, Bits>::run;
      case UCG_OP_PROD: return Loop<Product, Bits>::run;
      case UCG_OP_MIN: return Loop<Min, T>::run;
      case UCG_OP_MAX: return Loop<Max, T>::run;
      case UCG_OP_LAND: return Loop<Logical<BitAnd>, Bits>::run;
      case UCG_OP_LOR: return Loop<Logical<BitOr>, Bits>::run;
      case UCG_OP_LXOR: return Loop<Logical<BitXor>, Bits>::run;
      case UCG_OP_BAND: return Loop<BitAnd, Bits>::run;
      case UCG_OP_BOR: return Loop<BitOr, Bits>::run;
      case UCG_OP_BXOR: return Loop<BitXor, Bits>::run;
      default: return nullptr;
    }
  }

  template <class T>
  static Kernel for_real(ucg_op_t op) {
    switch (op) {
      case UCG_OP_AVG:
      case UCG_OP_SUM: return Loop<Sum, T>::run;
      case UCG_OP_PROD: return Loop<Product, T>::run;
      case UCG_OP_MIN: return Loop<Min, T>::run;
      case UCG_OP_MAX: return Loop<Max, T>::run;
      default: return nullptr;
    }
  }

  template <class T>
  static Kernel for_complex(ucg_op_t op) {
    switch (op) {
      case UCG_OP_AVG:
      case UCG_OP_SUM: return sum_both_parts<T>;
      case UCG_OP_PROD: return Loop<Product, Complex<T>>::run;
      default: return nullptr;
    }
  }

  template <class Value, class Index>
  static Kernel for_pair(ucg_op_t op) {
    switch (op) {
      case UCG_OP_MINLOC: return Loop<MinLocation, Pair<Value, Index>>::run;
      case UCG_OP_MAXLOC: return Loop<MaxLocation, Pair<Value, Index>>::run;
      default: return nullptr;
    }
  }

  template <class T>
  static void sum_both_parts(void* out, const void* left, const void* right, std::size_t count) {
    Loop<Sum, T>::run(out, left, right, 2 * count);
  }
};

}  // namespace ucg::reduce
