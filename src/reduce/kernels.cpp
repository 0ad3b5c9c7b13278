// The kernels. Highway compiles this file once for each target, by including it again.
#include "reduce/kernels.hpp"

#include "reduce/catalog.hpp"
#include "reduce/half_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduce/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "reduce/vector_operations-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ucg::reduce::HWY_NAMESPACE {
namespace {

// Highway has no wide floats and no pairs, and multiplies only 16- and 32-bit integers.
template <class Op, class T>
constexpr bool has_vector_form =
    HWY_TARGET != HWY_SCALAR && std::is_arithmetic_v<T> && !std::is_same_v<T, long double> &&
    !(std::is_same_v<Op, Product> && std::is_integral_v<T> && (sizeof(T) == 1 || sizeof(T) == 8));

// As nan_from, in the lanes of the result that are NaN.
template <class V>
HWY_INLINE V settle_nans(V result, V left, V right) {
  using T = hn::TFromV<V>;
  if constexpr (std::is_floating_point_v<T>) {
    const hn::DFromV<V> lanes;
    if (HWY_UNLIKELY(!hn::AllFalse(lanes, hn::IsNaN(result)))) {
      const V made = hn::Set(lanes, std::numeric_limits<T>::quiet_NaN());
      result = hn::IfThenElse(hn::IsNaN(result), made, result);
      result = hn::IfThenElse(hn::IsNaN(right), right, result);
      result = hn::IfThenElse(hn::IsNaN(left), left, result);
    }
  }
  return result;
}

template <class Op, class T>
struct Loop {
  static void run(void* out_buffer, const void* left_buffer, const void* right_buffer,
                  std::size_t count) {
    // Memory is read as bytes, since the elements may not be aligned.
    auto* out = static_cast<std::uint8_t*>(out_buffer);
    const auto* left = static_cast<const std::uint8_t*>(left_buffer);
    const auto* right = static_cast<const std::uint8_t*>(right_buffer);
    using Element = Packed<T>;
    const std::size_t end = count * Element::size;
    std::size_t at = 0;

    if constexpr (has_vector_form<Op, T>) {
      const hn::ScalableTag<T> lanes;
      const hn::Repartition<std::uint8_t, decltype(lanes)> bytes;
      for (const std::size_t step = hn::Lanes(bytes); at + step <= end; at += step) {
        const auto a = hn::BitCast(lanes, hn::LoadU(bytes, left + at));
        const auto b = hn::BitCast(lanes, hn::LoadU(bytes, right + at));
        hn::StoreU(hn::BitCast(bytes, settle_nans(combine(Op(), a, b), a, b)), bytes, out + at);
      }
    }
    for (; at < end; at += Element::size)
      Element::store(out + at, Op::apply(Element::load(left + at), Element::load(right + at)));
  }
};

}  // namespace

Kernel find_in_catalog(ucg_type_t type, ucg_op_t op) { return Catalog<Loop>::find(type, op); }

}  // namespace ucg::reduce::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ucg::reduce {

HWY_EXPORT(find_in_catalog);

Kernel dispatch_kernel(ucg_type_t type, ucg_op_t op) {
  if (is_half(type)) return dispatch_half_kernel(type, op);
  return HWY_DYNAMIC_DISPATCH(find_in_catalog)(type, op);
}

KernelTable tabulate_kernels() {
  KernelTable table{};
  for (unsigned t = 0; t < UCG_TYPE_LAST; ++t)
    for (unsigned o = 0; o < UCG_OP_LAST; ++o)
      table[t][o] = dispatch_kernel(static_cast<ucg_type_t>(t), static_cast<ucg_op_t>(o));
  return table;
}

const KernelTable kernels = tabulate_kernels();

}  // namespace ucg::reduce
#endif
