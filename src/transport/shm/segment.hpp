// Shared memory that its owner writes and its neighbours read. It has no name, and goes with the
// last process that maps it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "heap/heap_file.hpp"
#include "util/descriptor.hpp"

namespace ucg {

struct Unmap {
  void operator()(std::byte* address) const;

  std::size_t bytes = 0;
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

// Maps a file that another process has open. Empty if the kernel refuses.
Mapping map_file_of(std::int32_t pid, int descriptor, FileId file, std::size_t bytes, bool writes);

// What a neighbour needs in order to attach a segment. Plain bytes.
struct SegmentKey {
  std::uint64_t bytes = 0;  // 0 if there is no segment
  std::int32_t sysv_id = -1;
  std::int32_t descriptor = -1;  // or else of a file
  FileId file;
};

struct Segment {
  // Zeroed, and for this user alone. The mapping is empty if the host has no shared memory left.
  static Segment create(std::size_t bytes);
  // Empty if the kernel refuses. If the owner has ended, it may be of other memory.
  static Mapping attach(const SegmentKey& key, std::int32_t owner);

  Mapping mapping;
  SegmentKey key;
  Descriptor file;
};

}  // namespace ucg
