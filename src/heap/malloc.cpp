// libucg_heap.so, which is preloaded: large allocations come from the shared heap, and all others
// from the allocator that the program would have used.
#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

#include "heap/heap.hpp"

namespace {

namespace heap = ucg::heap;
using std::size_t;

struct NextAllocator {
  void* (*malloc)(size_t);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void* (*memalign)(size_t, size_t);
  void* (*aligned_alloc)(size_t, size_t);
  int (*posix_memalign)(void**, size_t, size_t);
  size_t (*malloc_usable_size)(void*);
  void (*free)(void*);
};

// The first call comes before there is a second thread, since starting one allocates.
const NextAllocator& next() {
  // Meanwhile an older dlsym calls calloc, and does without if that fails.
  static constinit NextAllocator found{.calloc = [](size_t, size_t) -> void* { return nullptr; }};
  static constinit bool has_begun = false;
  if (has_begun) [[likely]]
    return found;
  has_begun = true;
  const auto find = []<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  };
  find(found.malloc, "malloc");
  find(found.free, "free");
  find(found.calloc, "calloc");
  find(found.realloc, "realloc");
  find(found.memalign, "memalign");
  find(found.aligned_alloc, "aligned_alloc");
  find(found.posix_memalign, "posix_memalign");
  find(found.malloc_usable_size, "malloc_usable_size");
  heap::prepare_for_forks();
  return found;
}

// Null if the next allocator is to serve, or to refuse.
void* shared(size_t bytes, size_t alignment = 1) {
  if (bytes < heap::large_allocation || !std::has_single_bit(alignment)) return nullptr;
  next();
  return heap::allocate(bytes, alignment);
}

bool is_shared(const void* block) { return heap::file().holds(block); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
#pragma GCC visibility push(default)
extern "C" {

const ucg::HeapFile* ucg_malloc_heap_file() { return &heap::file(); }

void* malloc(size_t bytes) noexcept {
  void* block = shared(bytes);
  return block != nullptr ? block : next().malloc(bytes);
}

void* calloc(size_t count, size_t size) noexcept {
  size_t bytes = 0;
  void* block = __builtin_mul_overflow(count, size, &bytes) ? nullptr : shared(bytes);
  if (block == nullptr) return next().calloc(count, size);
  heap::clear(block, bytes);
  return block;
}

void* memalign(size_t alignment, size_t bytes) noexcept {
  void* block = shared(bytes, alignment);
  return block != nullptr ? block : next().memalign(alignment, bytes);
}

void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  void* block = shared(bytes, alignment);
  return block != nullptr ? block : next().aligned_alloc(alignment, bytes);
}

int posix_memalign(void** result, size_t alignment, size_t bytes) noexcept {
  void* block = alignment >= sizeof(void*) ? shared(bytes, alignment) : nullptr;
  if (block == nullptr) return next().posix_memalign(result, alignment, bytes);
  *result = block;
  return 0;
}

size_t malloc_usable_size(void* block) noexcept {
  return is_shared(block) ? heap::size_of(block) : next().malloc_usable_size(block);
}

void free(void* block) noexcept {
  if (is_shared(block))
    heap::release(block);
  else if (block != nullptr)
    next().free(block);
}

void* realloc(void* block, size_t bytes) noexcept {
  const bool was_shared = is_shared(block);
  if (!was_shared && bytes < heap::large_allocation) return next().realloc(block, bytes);
  const size_t had = malloc_usable_size(block);
  if (was_shared && (bytes <= had ? bytes > had / 2 : heap::grow_in_place(block, bytes)))
    return block;
  void* moved = shared(bytes);
  if (moved == nullptr && !was_shared) return next().realloc(block, bytes);
  if (moved == nullptr && bytes > 0) moved = next().malloc(bytes);
  if (moved != nullptr && block != nullptr) std::memcpy(moved, block, std::min(had, bytes));
  if (moved != nullptr || bytes == 0) free(block);
  return moved;
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
