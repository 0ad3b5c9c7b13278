// Memory for a table that every process of a node builds alike, and then only reads.
//
// Each builds its own. One publishes that, and the others swap their pages for its, so the node
// keeps one copy. Nobody waits, and a process that cannot swap loses only memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>

#include "transport/shm/arena.hpp"

namespace ucg {

// Only a table with no pointers in it comes out alike.
class SharedTable final : public std::pmr::memory_resource {
 public:
  // What is not allocated of `most_bytes` costs nothing.
  explicit SharedTable(std::size_t most_bytes);
  SharedTable(const SharedTable&) = delete;
  SharedTable& operator=(const SharedTable&) = delete;
  ~SharedTable() override;

  // After either, the table must not change. The arena must outlive it.
  void publish(Arena& arena);
  // Returns false if the neighbour has not published its own yet.
  bool adopt(const ArenaMemory& neighbor, std::int32_t its_pid);

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* /*memory*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::uint64_t hash();
  bool take_pages_of(Mapping& copy);

  Mapping mapping_;
  std::size_t used_ = 0;
  std::uint64_t hash_ = 0;
  Descriptor file_;
  TableEntry* entry_ = nullptr;
};

}  // namespace ucg
