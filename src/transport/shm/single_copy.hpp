// Copying straight from another process's memory, with the kernel's help.
#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace ucg {

struct ProcessBuffer {
  std::uint64_t address;
  std::uint64_t length;
};

// Returns false if the kernel refuses.
inline bool read_process(std::int32_t pid, std::uint64_t address, std::span<std::byte> into) {
  // One call moves less than 2 GiB.
  while (!into.empty()) {
    const iovec local{into.data(), into.size()};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process
    const iovec remote{reinterpret_cast<void*>(address), into.size()};
    const ssize_t moved = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    if (moved <= 0) return false;
    into = into.subspan(static_cast<std::size_t>(moved));
    address += static_cast<std::uint64_t>(moved);
  }
  return true;
}

}  // namespace ucg
