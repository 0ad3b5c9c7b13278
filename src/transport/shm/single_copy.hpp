// Copying straight from another process's memory, with the kernel's help.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ucg {

struct ProcessBuffer {
  std::uint64_t address;
  std::uint64_t length;
};

// Returns false if the kernel refuses.
bool read_process(std::int32_t pid, std::uint64_t address, std::span<std::byte> into);

}  // namespace ucg
