// The limit that control groups put on a process's CPU time.
#pragma once

#include <filesystem>
#include <optional>

namespace ucg {

struct CpuQuota {
  double cpus;
  std::filesystem::path group;  // whose processes share it
};

// The tightest quota on the process's group and those above it, under cgroup v1 or v2.
std::optional<CpuQuota> read_cpu_quota(
    const std::filesystem::path& membership = "/proc/self/cgroup",
    const std::filesystem::path& mount = "/sys/fs/cgroup");

}  // namespace ucg
