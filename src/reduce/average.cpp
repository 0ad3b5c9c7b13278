#include "reduce/average.hpp"

#include <cmath>

#include "reduce/elements.hpp"
#include "reduce/half_kernels.hpp"

namespace ucg {
namespace {

// CPUs differ in what a division makes of a NaN.
template <class T>
void divide_each(std::span<std::byte> sums, std::uint32_t divisor) {
  using Element = reduce::Packed<T>;
  auto* data = reinterpret_cast<std::uint8_t*>(sums.data());
  for (std::size_t at = 0; at < sums.size(); at += Element::size) {
    const T sum = Element::load(data + at);
    const T average = sum / static_cast<T>(divisor);
    Element::store(data + at, std::isnan(average) ? std::numeric_limits<T>::quiet_NaN() : average);
  }
}

}  // namespace

void divide(ucg_type_t type, std::span<std::byte> sums, std::uint32_t divisor) {
  if (is_half(type))
    reduce::divide_halves(type, sums.data(), sums.size() / type_sizes[type], divisor);
  else if (type == UCG_TYPE_FLOAT || type == UCG_TYPE_FLOAT_COMPLEX)
    divide_each<float>(sums, divisor);
  else if (type == UCG_TYPE_DOUBLE || type == UCG_TYPE_DOUBLE_COMPLEX)
    divide_each<double>(sums, divisor);
  else
    divide_each<long double>(sums, divisor);
}

}  // namespace ucg
