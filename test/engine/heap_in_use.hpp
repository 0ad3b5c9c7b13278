#pragma once

#include <malloc.h>

#include <cstddef>

namespace ucg::test {

// In bytes. 0 where a sanitizer has replaced the heap.
inline std::size_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

}  // namespace ucg::test
