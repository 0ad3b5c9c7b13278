// Highway compiles this file once for each target, by including it again.
#include "reduce/half_kernels.hpp"

#include "reduce/half_types.hpp"
#include "reduce/operations.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduce/half_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "reduce/vector_operations-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ucg::reduce::HWY_NAMESPACE {
namespace {

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

// Elsewhere Highway's conversion is its own, which truncates and knows no infinity.
constexpr bool cpu_converts_float16 =
    HWY_ARCH_ARM_A64 ? HWY_TARGET < HWY_EMU128 : HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

template <class T>
constexpr bool has_vector_form =
    HWY_TARGET != HWY_SCALAR && (cpu_converts_float16 || !std::is_same_v<T, Float16>);

// An array of float, Float16 or BFloat16 at any address, as floats.
template <class T>
struct Array {
  static constexpr bool is_float = std::is_same_v<T, float>;
  using Stored = std::conditional_t<is_float, float, std::uint16_t>;
  using Bits = hn::Rebind<Stored, Floats>;

  explicit Array(const void* address)
      : start(static_cast<std::uint8_t*>(const_cast<void*>(address))) {}

  float get(std::size_t index) const {
    const Stored stored = Packed<Stored>::load(start + (index * sizeof(Stored)));
    if constexpr (is_float)
      return stored;
    else
      return T::widen(stored);
  }

  void set(std::size_t index, float value) const {
    if constexpr (is_float)
      Packed<float>::store(start + (index * sizeof(Stored)), value);
    else
      Packed<Stored>::store(start + (index * sizeof(Stored)), T::narrow(value));
  }

  HWY_INLINE Vector load(std::size_t index) const {
    const hn::Repartition<std::uint8_t, Bits> bytes;
    const auto bits = hn::BitCast(Bits(), hn::LoadU(bytes, start + (index * sizeof(Stored))));
    if constexpr (is_float)
      return bits;
    else if constexpr (std::is_same_v<T, Float16>)
      return hn::PromoteTo(Floats(), hn::BitCast(hn::Rebind<hwy::float16_t, Bits>(), bits));
    else
      return hn::BitCast(Floats(),
                         hn::ShiftLeft<16>(hn::PromoteTo(hn::Rebind<std::uint32_t, Bits>(), bits)));
  }

  HWY_INLINE void store(std::size_t index, Vector values) const {
    const hn::Repartition<std::uint8_t, Bits> bytes;
    hn::StoreU(hn::BitCast(bytes, narrow(values)), bytes, start + (index * sizeof(Stored)));
  }

  static HWY_INLINE auto narrow(Vector values) {
    const Vector quiet = hn::Set(Floats(), std::numeric_limits<float>::quiet_NaN());
    if constexpr (is_float) {
      return values;
    } else if constexpr (std::is_same_v<T, Float16>) {
      return hn::DemoteTo(hn::Rebind<hwy::float16_t, Bits>(),
                          hn::IfThenElse(hn::IsNaN(values), quiet, values));
    } else {
      const hn::Rebind<std::uint32_t, Bits> words;
      const auto bits = hn::BitCast(words, hn::IfThenElse(hn::IsNaN(values), quiet, values));
      const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
      const auto rounded = hn::ShiftRight<16>(hn::Add(bits, hn::Add(odd, hn::Set(words, 0x7FFF))));
      return hn::DemoteTo(Bits(), hn::BitCast(hn::Rebind<std::int32_t, Bits>(), rounded));
    }
  }

  std::uint8_t* start;
};

template <class Op, class Out, class Left, class Right>
void fold(void* out_buffer, const void* left_buffer, const void* right_buffer, std::size_t count) {
  const Array<Out> out(out_buffer);
  const Array<Left> left(left_buffer);
  const Array<Right> right(right_buffer);
  std::size_t at = 0;
  if constexpr (has_vector_form<Right>)
    for (const std::size_t step = hn::Lanes(Floats()); at + step <= count; at += step)
      out.store(at, combine(Op(), left.load(at), right.load(at)));
  for (; at < count; ++at) out.set(at, Op::apply(left.get(at), right.get(at)));
}

template <class Half>
void divide(const Array<Half>& data, std::size_t count, float divisor) {
  std::size_t at = 0;
  if constexpr (has_vector_form<Half>)
    for (const std::size_t step = hn::Lanes(Floats()); at + step <= count; at += step)
      data.store(at, hn::Div(data.load(at), hn::Set(Floats(), divisor)));
  for (; at < count; ++at) data.set(at, data.get(at) / divisor);
}

template <class Half>
Kernel kernel_for(ucg_op_t op) {
  switch (op) {
    case UCG_OP_AVG:
    case UCG_OP_SUM: return fold<Sum, Half, Half, Half>;
    case UCG_OP_PROD: return fold<Product, Half, Half, Half>;
    case UCG_OP_MIN: return fold<Min, Half, Half, Half>;
    case UCG_OP_MAX: return fold<Max, Half, Half, Half>;
    default: return nullptr;
  }
}

template <class Op, class Half>
constexpr Accumulator accumulator{fold<Op, float, Half, Half>, fold<Op, float, float, Half>,
                                  fold<Op, Half, float, Half>};

template <class Half>
const Accumulator* accumulator_for(ucg_op_t op) {
  if (op == UCG_OP_SUM || op == UCG_OP_AVG) return &accumulator<Sum, Half>;
  return op == UCG_OP_PROD ? &accumulator<Product, Half> : nullptr;
}

}  // namespace

Kernel kernel_of_halves(ucg_type_t type, ucg_op_t op) {
  return type == UCG_TYPE_FLOAT16 ? kernel_for<Float16>(op) : kernel_for<BFloat16>(op);
}

const Accumulator* accumulator_of_halves(ucg_type_t type, ucg_op_t op) {
  return type == UCG_TYPE_FLOAT16 ? accumulator_for<Float16>(op) : accumulator_for<BFloat16>(op);
}

void division_of_halves(ucg_type_t type, void* data, std::size_t count, float divisor) {
  type == UCG_TYPE_FLOAT16 ? divide(Array<Float16>(data), count, divisor)
                           : divide(Array<BFloat16>(data), count, divisor);
}

}  // namespace ucg::reduce::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ucg::reduce {

HWY_EXPORT(kernel_of_halves);
HWY_EXPORT(accumulator_of_halves);
HWY_EXPORT(division_of_halves);

Kernel dispatch_half_kernel(ucg_type_t type, ucg_op_t op) {
  return HWY_DYNAMIC_DISPATCH(kernel_of_halves)(type, op);
}

void divide_halves(ucg_type_t type, void* data, std::size_t count, std::uint32_t divisor) {
  HWY_DYNAMIC_DISPATCH(division_of_halves)(type, data, count, static_cast<float>(divisor));
}

}  // namespace ucg::reduce

const ucg::Accumulator* ucg::find_accumulator(ucg_type_t type, ucg_op_t op) {
  using namespace reduce;
  return is_half(type) ? HWY_DYNAMIC_DISPATCH(accumulator_of_halves)(type, op) : nullptr;
}
#endif
