// Linux's namespaces, which keep containers from seeing each other's pids and sockets.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>

namespace ucg {

// Equal for the processes of a machine that share their namespace of this kind; 0 if unknown.
inline std::uint64_t namespace_id(const char* kind) {
  struct stat status{};
  return stat((std::string("/proc/self/ns/") + kind).c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace ucg
