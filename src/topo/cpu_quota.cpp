#include "topo/cpu_quota.hpp"

#include <fstream>
#include <string>

namespace ucg {
namespace {

namespace fs = std::filesystem;

// Without a limit, v2 says "max" and v1 says -1.
std::optional<double> quota_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (std::ifstream v2(group / "cpu.max"); v2) {
    v2 >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

}  // namespace

std::optional<CpuQuota> read_cpu_quota(const fs::path& membership, const fs::path& mount) {
  std::optional<CpuQuota> tightest;
  const auto consider = [&](const fs::path& group) {
    const auto cpus = quota_of(group);
    if (cpus && (!tightest || *cpus < tightest->cpus)) tightest = CpuQuota{*cpus, group};
  };

  // Lines read "id:controllers:/group". That of v2 names no controller.
  std::ifstream lines(membership);
  std::string id;
  std::string controllers;
  std::string name;
  while (getline(lines, id, ':') && getline(lines, controllers, ':') && getline(lines, name)) {
    const bool v2 = controllers.empty();
    if (!v2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    // A container may have its own group mounted as the top, and none of the rest.
    fs::path group = v2 ? mount : mount / "cpu";
    consider(group);
    for (const fs::path& part : fs::path(name).relative_path()) consider(group /= part);
  }
  return tightest;
}

}  // namespace ucg
