// A neighbour's heaps, mapped into this process, so that messages need no slots.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "heap/heap_file.hpp"
#include "transport/shm/segment.hpp"

namespace ucg {

// A process's heaps: the C API's, and malloc's. Either may be null.
using HeapFiles = std::array<const HeapFile*, 2>;

// Bytes of a heap, as their owner names them to a neighbour.
struct HeapBuffer {
  // Nothing unless one of the heaps has them.
  static std::optional<HeapBuffer> find(const HeapFiles& heaps, std::span<const std::byte> data);

  FileId file;
  std::uint64_t offset, length;
  std::int32_t descriptor;
  std::uint32_t heap;  // among the HeapFiles
};

class PeerHeaps {
 public:
  enum class Access : std::uint8_t { read, write };

  // Null if the kernel refuses. It lasts until the next call.
  std::byte* map(std::int32_t pid, const HeapBuffer& buffer, Access access);
  void unmap() { mappings_ = {}; }

 private:
  // For each heap and each Access, so that a mere reader cannot harm its neighbour.
  std::array<Mapping, 2 * std::tuple_size_v<HeapFiles>> mappings_;
};

}  // namespace ucg
