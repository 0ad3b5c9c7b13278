#include "transport/shm/shared_table.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <string_view>

namespace ucg {

SharedTable::SharedTable(std::size_t most_bytes) {
  void* pages = mmap(nullptr, most_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<std::byte*>(pages), {most_bytes}};
  madvise(pages, most_bytes, MADV_NOHUGEPAGE);  // the tail of one would stay
}

SharedTable::~SharedTable() {
  if (entry_ != nullptr) entry_->hash = 0;
}

void* SharedTable::do_allocate(std::size_t bytes, std::size_t alignment) {
  const std::size_t offset = (used_ + alignment - 1) / alignment * alignment;
  if (offset + bytes > mapping_.get_deleter().bytes) throw std::bad_alloc();
  used_ = offset + bytes;
  return mapping_.get() + offset;
}

std::uint64_t SharedTable::hash() {
  const std::string_view content(reinterpret_cast<const char*>(mapping_.get()), used_);
  if (hash_ == 0) hash_ = std::hash<std::string_view>{}(content) | 1U;
  return hash_;
}

void SharedTable::publish(Arena& arena) {
  auto& entries = arena.memory().tables;
  auto* const entry = std::ranges::find_if(entries, [](auto& it) { return it.hash == 0; });
  Segment copy = entry != entries.end() ? Segment::create(used_) : Segment{};
  if (!copy.mapping) return;
  std::memcpy(copy.mapping.get(), mapping_.get(), used_);
  if (!take_pages_of(copy.mapping)) return;
  file_ = std::move(copy.file);
  entry_ = entry;
  entry->key = copy.key;
  entry->hash = hash();
}

bool SharedTable::adopt(const ArenaMemory& neighbor, std::int32_t its_pid) {
  const auto* entry =
      std::ranges::find_if(neighbor.tables, [own = hash()](auto& it) { return it.hash == own; });
  if (entry == neighbor.tables.end()) return false;
  // The entry may be going to another table just now, so only the bytes themselves can tell.
  const SegmentKey key = entry->key;
  Mapping copy = key.bytes == used_ ? Segment::attach(key, its_pid) : Mapping{};
  if (copy && std::memcmp(copy.get(), mapping_.get(), used_) == 0) take_pages_of(copy);
  return true;
}

// The addresses stay, so the table's users notice nothing. UCX's hook on mremap drops the target.
bool SharedTable::take_pages_of(Mapping& copy) {
  if (syscall(SYS_mremap, copy.get(), used_, used_, MREMAP_MAYMOVE | MREMAP_FIXED,
              mapping_.get()) == -1)
    return false;
  return copy.release() != nullptr;
}

}  // namespace ucg
