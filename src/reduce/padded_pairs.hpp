// MINLOC and MAXLOC on pairs that lie as a C struct does. No byte of padding is read or written.
#pragma once

#include <ucg/types.h>

#include <cstddef>

namespace ucg {

struct PairArray {
  std::byte* first;  // value
  std::ptrdiff_t stride;
  std::ptrdiff_t index_offset;  // from a value to its index
};

// As a Kernel, and with the same bits.
using PairKernel = void (*)(PairArray out, PairArray left, PairArray right, std::size_t count);

// Null unless the type is a pair that C pads. Its index is then an int32_t.
PairKernel find_pair_kernel(ucg_type_t type, ucg_op_t op);

}  // namespace ucg
