#include "heap/heap.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <boost/interprocess/mem_algo/rbtree_best_fit.hpp>
#include <boost/interprocess/sync/mutex_family.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "util/errno_guard.hpp"

namespace ucg::heap {
namespace {

namespace ipc = boost::interprocess;
using Allocator = ipc::rbtree_best_fit<ipc::null_mutex_family, void*>;

// A multiple of every page size.
constexpr std::size_t page = 64 << 10U;
constexpr std::size_t least_growth = 16 << 20U, cache_line = 64;
// Freed memory beyond this goes back to the system. Less would make a program that allocates in a
// loop fault on every page again.
constexpr std::size_t most_retained = 64 << 20U;

constinit HeapFile heap_file;
constinit std::mutex mutex;
Allocator* allocator = nullptr;  // lies at the heap's beginning
std::size_t capacity = 0;        // of the file
std::size_t retained = 0;        // an estimate
bool is_closed = false;          // to new allocations
void* copy_for_child = nullptr;  // during a fork
bool has_copy = false;

constexpr std::size_t round_up(std::size_t bytes) { return (bytes + page - 1) / page * page; }

// The hooks that UCX and Open MPI put on mremap may allocate, and some drop its last argument.
bool remap(void* from, std::size_t bytes, std::size_t new_bytes, int flags = 0,
           void* to = nullptr) {
  return syscall(SYS_mremap, from, bytes, new_bytes, flags, to) != -1;
}

bool is_limited(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

// Batch systems count address space, so the heap keeps only the low end of a large mapping. The
// kernel fills the gap from the other end.
bool open() {
  if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_FSIZE)) return false;
  capacity = round_up(4 * static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize());
  const int descriptor = memfd_create("ucg_heap", MFD_CLOEXEC);
  struct stat status{};
  void* base = MAP_FAILED;
  if (descriptor > STDERR_FILENO && ftruncate(descriptor, static_cast<off_t>(capacity)) == 0 &&
      fstat(descriptor, &status) == 0)
    base = mmap(nullptr, capacity, PROT_NONE, MAP_SHARED, descriptor, 0);
  if (base == MAP_FAILED) {
    close(descriptor);
    return false;
  }
  remap(base, capacity, least_growth);
  mprotect(base, least_growth, PROT_READ | PROT_WRITE);
  allocator = new (base) Allocator(least_growth, 0);
  heap_file.base = static_cast<std::byte*>(base);
  heap_file.descriptor = descriptor;
  heap_file.id = FileId::of(status);
  heap_file.size = least_growth;
  return true;
}

// From its last page, since the program's madvise or mbind may have split the mapping.
bool grow(std::size_t bytes) {
  const std::size_t size = heap_file.size;
  const std::size_t more = round_up(std::max({bytes + page, size / 4, least_growth}));
  const std::size_t last = getpagesize();
  if (more > capacity - size || !remap(heap_file.base + size - last, last, last + more))
    return false;
  allocator->grow(more);
  heap_file.size = size + more;
  return true;
}

// The whole pages of a block, which then read as zeros. Returns false if the kernel refuses.
bool drop_pages(void* block, std::size_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(block);
  const std::size_t head = round_up(begin) - begin;
  return bytes < head + page || madvise(static_cast<std::byte*>(block) + head,
                                        (bytes - head) / page * page, MADV_REMOVE) == 0;
}

// Reading a hole through the mapping would fill it, so this goes by the file while it can.
bool copy_heap(std::byte* to) {
  const int descriptor = heap_file.descriptor;
  if (!heap_file.id.is_behind(descriptor)) {
    std::memcpy(to, heap_file.base, heap_file.size);
    return true;
  }
  const auto size = static_cast<off_t>(heap_file.size);
  off_t at = 0;
  while ((at = lseek(descriptor, at, SEEK_DATA)) >= 0 && at < size) {
    const off_t end = std::min(lseek(descriptor, at, SEEK_HOLE), size);
    const ssize_t copied = end > at ? pread(descriptor, to + at, end - at, at) : -1;
    if (copied <= 0) return false;
    at += copied;
  }
  return at >= 0 || errno == ENXIO;
}

// The copy is made first, since the parent may write as soon as the child exists.
void before_fork() {
  const ErrnoGuard guard;
  mutex.lock();
  if (heap_file.descriptor < 0) return;
  copy_for_child = mmap(nullptr, heap_file.size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  has_copy = copy_for_child != MAP_FAILED && copy_heap(static_cast<std::byte*>(copy_for_child));
}

void after_fork_in_parent() {
  const ErrnoGuard guard;
  const std::size_t size = heap_file.size;
  void* copy = heap_file.descriptor >= 0 ? copy_for_child : MAP_FAILED;
  mutex.unlock();
  if (copy != MAP_FAILED) munmap(copy, size);
}

void after_fork_in_child() {
  mutex.unlock();
  if (heap_file.descriptor < 0) return;
  const std::size_t size = heap_file.size;
  if (!has_copy ||
      !remap(copy_for_child, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, heap_file.base)) {
    std::fputs("UCG: there is no memory for a forked child's copy of the shared heap\n", stderr);
    std::_Exit(EXIT_FAILURE);
  }
  if (heap_file.id.is_behind(heap_file.descriptor)) close(heap_file.descriptor);
  heap_file.descriptor = -1;
  is_closed = true;
}

}  // namespace

const HeapFile& file() { return heap_file; }

void prepare_for_forks() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once,
               [] { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); });
}

void* allocate(std::size_t bytes, std::size_t alignment) {
  const ErrnoGuard guard;
  const std::lock_guard lock(mutex);
  if (allocator == nullptr && !is_closed) is_closed = !open();
  // Where the system would refuse so much, it is left to do that.
  if (is_closed || std::max(bytes, alignment) > capacity / 4) return nullptr;
  alignment = std::max(alignment, cache_line);
  void* block = allocator->allocate_aligned(bytes, alignment);
  if (block == nullptr && grow(bytes + (2 * alignment)))
    block = allocator->allocate_aligned(bytes, alignment);
  if (block != nullptr) retained -= std::min(retained, bytes);
  return block;
}

void release(void* block) {
  const ErrnoGuard guard;
  std::unique_lock lock(mutex);
  const std::size_t bytes = allocator->size(block);
  if (retained + bytes <= most_retained) {
    retained += bytes;
  } else {
    lock.unlock();  // The hooks on madvise may free.
    drop_pages(block, bytes);
    lock.lock();
  }
  allocator->deallocate(block);
}

std::size_t size_of(const void* block) {
  const std::lock_guard lock(mutex);
  return allocator->size(block);
}

bool grow_in_place(void* block, std::size_t bytes) {
  const std::lock_guard lock(mutex);
  auto* same = static_cast<char*>(block);
  return bytes < capacity &&
         allocator->allocation_command(ipc::expand_fwd | ipc::nothrow_allocation, bytes, bytes,
                                       same) != nullptr;
}

void clear(void* block, std::size_t bytes) {
  const ErrnoGuard guard;
  constexpr std::size_t most_written = 4 << 20U;
  auto* begin = static_cast<std::byte*>(block);
  if (bytes <= most_written || !drop_pages(block, bytes)) {
    std::memset(begin, 0, bytes);
    return;
  }
  std::memset(begin, 0, page);
  std::memset(begin + bytes - page, 0, page);
}

}  // namespace ucg::heap
