// The file behind a heap, and where this process has mapped it.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ucg {

// Tells the file from another that has come to have its descriptor.
struct FileId {
  static FileId of(const struct stat& status) { return {status.st_dev, status.st_ino}; }
  bool is_behind(int descriptor) const {
    struct stat status{};
    return fstat(descriptor, &status) == 0 && of(status) == *this;
  }
  bool operator==(const FileId&) const = default;

  std::uint64_t device = 0, inode = 0;
};

struct HeapFile {
  bool holds(const void* address) const {
    const std::size_t bytes = size.load(std::memory_order_acquire);
    return bytes != 0 && offset_of(address) < bytes;
  }
  std::size_t offset_of(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(base);
  }

  std::atomic<std::size_t> size{0};  // of the mapping; the rest is set once this is not 0
  std::byte* base = nullptr;
  int descriptor = -1;  // also -1 in the child of a fork, whose heap is private
  FileId id;
};

}  // namespace ucg

// That of libucg_heap.so, which serves malloc. It is missing unless that is preloaded.
extern "C" [[gnu::visibility("default")]] const ucg::HeapFile* ucg_malloc_heap_file();
