// What is kept of the peer infos that one exchange has brought. It never changes.
#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include "transport/shm/shared_table.hpp"
#include "ucg/wireup/peer_info.hpp"

namespace ucg {

// Whether a table with an entry for so many processes is worth keeping once a node.
constexpr bool are_many(std::size_t processes) { return processes > 1024; }
// Null unless they are many, and then the heap must do.
std::shared_ptr<SharedTable> table_for(std::size_t processes, std::size_t most_bytes);
std::pmr::memory_resource* memory_of(const std::shared_ptr<SharedTable>& table);

class PeerDirectory {
 public:
  struct Entry {
    ProcessId id;
    PeerInfo::Facts facts;
    std::size_t address_offset, address_bytes;
  };

  PeerDirectory(std::span<const ProcessId> ids, std::span<const PeerInfo> infos);

  const std::shared_ptr<SharedTable>& table() const { return table_; }
  std::span<const Entry> entries() const { return entries_; }
  // Null if it has none.
  const Entry* find(ProcessId id) const;
  std::span<const std::byte> address_of(const Entry& entry) const {
    return std::span(addresses_).subspan(entry.address_offset, entry.address_bytes);
  }

 private:
  PeerDirectory(std::size_t processes, std::size_t address_bytes);

  std::shared_ptr<SharedTable> table_;
  std::pmr::vector<Entry> entries_;  // by id
  std::pmr::vector<std::byte> addresses_;
};

}  // namespace ucg
