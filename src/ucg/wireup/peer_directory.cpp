#include "ucg/wireup/peer_directory.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <type_traits>

namespace ucg {
namespace {

static_assert(std::has_unique_object_representations_v<PeerDirectory::Entry>,
              "neighbours' tables could differ in their padding");

std::size_t address_bytes_of(std::span<const PeerInfo> infos) {
  return std::accumulate(
      infos.begin(), infos.end(), std::size_t{0},
      [](std::size_t bytes, const PeerInfo& info) { return bytes + info.address.size(); });
}

}  // namespace

std::shared_ptr<SharedTable> table_for(std::size_t processes, std::size_t most_bytes) {
  return are_many(processes) ? std::make_shared<SharedTable>(most_bytes) : nullptr;
}

std::pmr::memory_resource* memory_of(const std::shared_ptr<SharedTable>& table) {
  return table ? table.get() : std::pmr::get_default_resource();
}

PeerDirectory::PeerDirectory(std::size_t processes, std::size_t address_bytes)
    : table_(table_for(processes, (processes * sizeof(Entry)) + address_bytes)),
      entries_(processes, memory_of(table_)),
      addresses_(address_bytes, memory_of(table_)) {}

PeerDirectory::PeerDirectory(std::span<const ProcessId> ids, std::span<const PeerInfo> infos)
    : PeerDirectory(ids.size(), address_bytes_of(infos)) {
  std::size_t offset = 0;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const std::span<const std::byte> address = infos[index].address;
    entries_[index] = {ids[index], infos[index].facts, offset, address.size()};
    std::memcpy(&addresses_[offset], address.data(), address.size());
    offset += address.size();
  }
  std::ranges::sort(entries_, {}, &Entry::id);
}

const PeerDirectory::Entry* PeerDirectory::find(ProcessId id) const {
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return found != entries_.end() && found->id == id ? &*found : nullptr;
}

}  // namespace ucg
