// The division that makes an average of a sum.
#pragma once

#include <ucg/types.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace ucg {

// The type has a kernel for UCG_OP_AVG. No alignment is needed, and a NaN stays one.
void divide(ucg_type_t type, std::span<std::byte> sums, std::uint32_t divisor);

}  // namespace ucg
