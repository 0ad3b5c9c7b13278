// The built-in operations on vectors. Like the kernels, it is compiled once for each target.
#if defined(UCG_VECTOR_OPERATIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef UCG_VECTOR_OPERATIONS
#undef UCG_VECTOR_OPERATIONS
#else
#define UCG_VECTOR_OPERATIONS
#endif

#include <hwy/highway.h>

#include "reduce/operations.hpp"

HWY_BEFORE_NAMESPACE();
namespace ucg::reduce::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Each `combine` is its operation's `apply`, lane by lane, for as long as no NaN turns up.
// clang-format off
template <class V> HWY_INLINE V combine(Sum /*op*/, V a, V b) { return hn::Add(a, b); }
template <class V> HWY_INLINE V combine(Product /*op*/, V a, V b) { return hn::Mul(a, b); }
template <class V> HWY_INLINE V combine(BitAnd /*op*/, V a, V b) { return hn::And(a, b); }
template <class V> HWY_INLINE V combine(BitOr /*op*/, V a, V b) { return hn::Or(a, b); }
template <class V> HWY_INLINE V combine(BitXor /*op*/, V a, V b) { return hn::Xor(a, b); }
// clang-format on

template <class BitOp, class V>
HWY_INLINE V combine(Logical<BitOp> /*op*/, V left, V right) {
  const V one = hn::Set(hn::DFromV<V>(), 1);
  return combine(BitOp(), hn::Min(left, one), hn::Min(right, one));
}

template <bool least, class V>
HWY_INLINE V combine(Extreme<least> /*op*/, V left, V right) {
  const V extreme = least ? hn::Min(left, right) : hn::Max(left, right);
  if constexpr (std::is_integral_v<hn::TFromV<V>>) {
    return extreme;
  } else {
    // Equal operands differ at most in the sign of zero. Targets differ on that, and may drop NaNs.
    const V tie = least ? hn::Or(left, right) : hn::And(left, right);
    const V ordered = hn::IfThenElse(hn::Eq(left, right), tie, extreme);
    return hn::IfThenElse(hn::IsNaN(left), left, hn::IfThenElse(hn::IsNaN(right), right, ordered));
  }
}

}  // namespace ucg::reduce::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
