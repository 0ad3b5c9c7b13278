#include "transport/ucp/segment_guard.hpp"

#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <string>

namespace ucg {
namespace {

// The ids of those that have no key. A line reads "BEGIN-END PERMISSIONS OFFSET DEVICE INODE PATH".
// There are hundreds, so only those that matter are taken apart.
std::set<int> attached_segments() {
  std::set<int> ids;
  std::ifstream lines("/proc/self/maps");
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" /SYSV00000000") == std::string::npos) continue;
    std::string skipped;
    int inode = 0;
    std::istringstream(line) >> skipped >> skipped >> skipped >> skipped >> inode;
    ids.insert(inode);
  }
  return ids;
}

}  // namespace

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
