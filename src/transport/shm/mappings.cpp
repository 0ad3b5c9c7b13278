#include "transport/shm/mappings.hpp"

#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace ucg {
namespace {

struct Mapping {
  std::uintptr_t begin = 0, end = 0;
  std::string permissions, offset, device;
  std::uint64_t inode = 0;
  std::string path;
};

std::vector<Mapping> read_mappings() {
  std::vector<Mapping> mappings;
  std::ifstream lines("/proc/self/maps");
  for (std::string line; std::getline(lines, line);) {
    Mapping& it = mappings.emplace_back();
    char dash = 0;
    std::istringstream(line) >> std::hex >> it.begin >> dash >> it.end >> it.permissions >>
        it.offset >> it.device >> std::dec >> it.inode >> it.path;
  }
  return mappings;
}

// The ids of those that have no key.
std::set<int> attached_segments() {
  std::set<int> ids;
  for (const Mapping& mapping : read_mappings())
    if (mapping.path == "/SYSV00000000") ids.insert(static_cast<int>(mapping.inode));
  return ids;
}

}  // namespace

bool is_mapped_privately(const void* address) {
  for (const Mapping& mapping : read_mappings())
    if (reinterpret_cast<std::uintptr_t>(address) < mapping.end)
      return mapping.permissions.ends_with('p');
  return false;
}

SegmentGuard::SegmentGuard() : earlier_(attached_segments()) {}

bool SegmentGuard::restrict_to_owner() const {
  for (const int id : attached_segments()) {
    shmid_ds state{};
    if (earlier_.contains(id) || shmctl(id, IPC_STAT, &state) != 0 || state.shm_cpid != getpid())
      continue;
    state.shm_perm.mode = S_IRUSR | S_IWUSR;
    if (shmctl(id, IPC_SET, &state) != 0 || shmctl(id, IPC_STAT, &state) != 0 ||
        state.shm_lpid != getpid())
      return false;
  }
  return true;
}

}  // namespace ucg
