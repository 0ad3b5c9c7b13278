#include "transport/shm/segment.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include <string>

namespace ucg {
namespace {

constexpr int owner_only = S_IRUSR | S_IWUSR;

Mapping own(void* address, std::size_t bytes) {
  return {address != MAP_FAILED ? static_cast<std::byte*>(address) : nullptr, {bytes}};
}

// It reaches a neighbour that can see neither our pid nor our files.
Segment create_sysv(std::size_t bytes) {
  const int id = shmget(IPC_PRIVATE, bytes, owner_only);
  if (id < 0) return {};
  Segment segment{own(shmat(id, nullptr, 0), bytes), {.bytes = bytes, .sysv_id = id}};
  shmctl(id, IPC_RMID, nullptr);  // Linux still lets others attach it
  return segment;
}

// A file past the limit, or a page that /dev/shm has no room for, would bring a signal.
Segment create_file(std::size_t bytes) {
  rlimit longest{};
  struct stat status{};
  Descriptor file(open("/dev/shm", O_TMPFILE | O_RDWR | O_CLOEXEC, owner_only));
  if (!file || getrlimit(RLIMIT_FSIZE, &longest) != 0 || longest.rlim_cur < bytes ||
      fallocate(file.get(), 0, 0, static_cast<off_t>(bytes)) != 0 ||
      fstat(file.get(), &status) != 0)
    return {};
  return {own(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0), bytes),
          {.bytes = bytes, .descriptor = file.get(), .file = FileId::of(status)},
          std::move(file)};
}

}  // namespace

void Unmap::operator()(std::byte* address) const { munmap(address, bytes); }

// The number may stand for another process in this namespace, and the descriptor for another file.
Mapping map_file_of(std::int32_t pid, int descriptor, FileId file, std::size_t bytes, bool writes) {
  const std::string path = fmt::format("/proc/{}/fd/{}", pid, descriptor);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || FileId::of(status) != file) return {};
  const Descriptor opened(open(path.c_str(), (writes ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  if (!opened || !file.is_behind(opened.get())) return {};
  const int protection = writes ? PROT_READ | PROT_WRITE : PROT_READ;
  return own(mmap(nullptr, bytes, protection, MAP_SHARED, opened.get(), 0), bytes);
}

Segment Segment::create(std::size_t bytes) {
  Segment segment = create_sysv(bytes);
  return segment.mapping ? std::move(segment) : create_file(bytes);
}

// The mapping is writable, since on AMD's CPUs a slot that was read through another kind takes its
// owner longer to fill again: a call of 16 KiB, by a third.
Mapping Segment::attach(const SegmentKey& key, std::int32_t owner) {
  if (key.sysv_id < 0) return map_file_of(owner, key.descriptor, key.file, key.bytes, true);
  shmid_ds state{};
  if (shmctl(key.sysv_id, IPC_STAT, &state) != 0 || state.shm_segsz != key.bytes) return {};
  return own(shmat(key.sysv_id, nullptr, 0), key.bytes);
}

}  // namespace ucg
