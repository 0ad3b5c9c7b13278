#include "transport/shm/peer_heaps.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <utility>

namespace ucg {
namespace {

// The number may stand for another process in this namespace, and the descriptor for another file.
void* map_file(std::int32_t pid, const HeapBuffer& buffer, std::size_t bytes, bool writes) {
  const std::string path = fmt::format("/proc/{}/fd/{}", pid, buffer.descriptor);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || FileId::of(status) != buffer.file) return MAP_FAILED;
  const int descriptor = open(path.c_str(), (writes ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  if (descriptor < 0) return MAP_FAILED;
  void* mapped = buffer.file.is_behind(descriptor)
                     ? mmap(nullptr, bytes, writes ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED,
                            descriptor, 0)
                     : MAP_FAILED;
  close(descriptor);
  return mapped;
}

void release(std::span<std::byte> mapping) {
  if (!mapping.empty()) munmap(mapping.data(), mapping.size());
}

}  // namespace

std::optional<HeapBuffer> HeapBuffer::find(const HeapFiles& heaps,
                                           std::span<const std::byte> data) {
  for (std::uint32_t index = 0; index < heaps.size(); ++index) {
    const HeapFile* heap = heaps[index];
    if (heap != nullptr && heap->holds(data.data()) && heap->holds(&data.back()) &&
        heap->descriptor >= 0)
      return HeapBuffer{heap->id, heap->offset_of(data.data()), data.size(), heap->descriptor,
                        index};
  }
  return std::nullopt;
}

std::byte* PeerHeaps::map(std::int32_t pid, const HeapBuffer& buffer, Access access) {
  const bool writes = access == Access::write;
  std::span<std::byte>& mapping = mappings_.at((2 * buffer.heap) + (writes ? 1 : 0));
  if (const std::size_t end = buffer.offset + buffer.length; end > mapping.size()) {
    constexpr std::size_t step = 16 << 20U;
    const std::size_t bytes = (end + (end / 4) + step) / step * step;
    void* mapped = map_file(pid, buffer, bytes, writes);
    if (mapped == MAP_FAILED) return nullptr;
    madvise(mapped, bytes, MADV_DONTDUMP);
    madvise(mapped, bytes, MADV_DONTFORK);
    release(std::exchange(mapping, {static_cast<std::byte*>(mapped), bytes}));
  }
  return mapping.data() + buffer.offset;
}

void PeerHeaps::unmap() {
  for (std::span<std::byte>& mapping : mappings_) release(std::exchange(mapping, {}));
}

}  // namespace ucg
