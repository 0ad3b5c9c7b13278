// Kernels for float16 and bfloat16. They compute in float, and give only one NaN.
#pragma once

#include <cstdint>

#include "reduce/kernels.hpp"

namespace ucg {

// For an op on several operands that rounds once. The running value is an array of floats, and is
// the left operand.
struct Accumulator {
  Kernel first;  // floats from two operands
  Kernel next;   // floats from floats and an operand
  Kernel last;   // the result from floats and an operand
};

constexpr bool is_half(ucg_type_t type) {
  return type == UCG_TYPE_FLOAT16 || type == UCG_TYPE_BFLOAT16;
}

// Null unless the op rounds, and the type is one of the two.
const Accumulator* find_accumulator(ucg_type_t type, ucg_op_t op);

namespace reduce {
// These take only the two types.
Kernel dispatch_half_kernel(ucg_type_t type, ucg_op_t op);
void divide_halves(ucg_type_t type, void* data, std::size_t count, std::uint32_t divisor);
}  // namespace reduce

}  // namespace ucg
