#include "transport/shm/peer_heaps.hpp"

#include <sys/mman.h>

#include <utility>

namespace ucg {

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
  Mapping& mapping = mappings_.at((2 * buffer.heap) + (writes ? 1 : 0));
  if (const std::size_t end = buffer.offset + buffer.length; end > mapping.get_deleter().bytes) {
    constexpr std::size_t step = 16 << 20U;
    const std::size_t bytes = (end + (end / 4) + step) / step * step;
    Mapping longer = map_file_of(pid, buffer.descriptor, buffer.file, bytes, writes);
    if (!longer) return nullptr;
    madvise(longer.get(), bytes, MADV_DONTDUMP);
    madvise(longer.get(), bytes, MADV_DONTFORK);
    mapping = std::move(longer);
  }
  return mapping.get() + buffer.offset;
}

}  // namespace ucg
