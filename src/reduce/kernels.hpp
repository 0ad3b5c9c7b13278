// The built-in reduction operations.
#pragma once

#include <ucg/types.h>

#include <array>
#include <cstddef>

namespace ucg {

// out[i] = left[i] op right[i]. `out` is one of the operands or apart from both. No alignment is
// needed, and the bits of a result depend on neither the CPU nor the element's position:
//  - A NaN result is the left operand if that is one, else the right, else the positive quiet NaN.
//  - In MINLOC and MAXLOC a NaN wins. Between equal values, or two NaNs, the lower index wins.
//  - The kernel of UCG_OP_AVG only adds; see average.hpp.
//  - Complex products follow the textbook formula, and the padding of a long double is zero.
using Kernel = void (*)(void* out, const void* left, const void* right, std::size_t count);

namespace reduce {
using KernelTable = std::array<std::array<Kernel, UCG_OP_LAST>, UCG_TYPE_LAST>;
extern const KernelTable kernels;
// As find_kernel, but asks Highway each time, so that tests can reach every target.
Kernel dispatch_kernel(ucg_type_t type, ucg_op_t op);
}  // namespace reduce

// The fastest kernel for this CPU, or null if the op does not apply to the type.
inline Kernel find_kernel(ucg_type_t type, ucg_op_t op) {
  const auto row = static_cast<unsigned>(type);
  const auto column = static_cast<unsigned>(op);
  return row < UCG_TYPE_LAST && column < UCG_OP_LAST ? reduce::kernels[row][column] : nullptr;
}

// In bytes; 0 for UCG_TYPE_OPAQUE.
inline constexpr std::array<std::size_t, UCG_TYPE_LAST> type_sizes = {
    // clang-format off
    1, 2, 4, 8, 1, 2, 4, 8,                                     // integers
    4, 8, sizeof(long double), 8, 16, 2 * sizeof(long double),  // real and complex
    6, 8, 12, 8, 12, sizeof(long double) + 4, 8, 16,            // pairs
    0, 2, 2, 1,                                                 // opaque, halves and bool
    // clang-format on
};

}  // namespace ucg
