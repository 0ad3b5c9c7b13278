#include "topo/locality.hpp"

#include <fmt/core.h>
#include <hwloc.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>
#include <tuple>

#include "topo/cpu_quota.hpp"

namespace ucg {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using CpuSet = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

void require(int result) {
  if (result != 0)
    throw std::system_error(errno, std::generic_category(), "hwloc cannot read this machine");
}

// Only what UCG uses, which keeps it quick.
Topology load_topology() {
  hwloc_topology_t handle = nullptr;
  require(hwloc_topology_init(&handle));
  Topology topology(handle, hwloc_topology_destroy);
  hwloc_topology_set_all_types_filter(handle, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const hwloc_obj_type_t type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_L3CACHE})
    hwloc_topology_set_type_filter(handle, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  // A NUMA domain that is part of a socket hangs from one of these.
  hwloc_topology_set_type_filter(handle, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
  // That backend would move this thread to every CPU in turn. Elsewhere the call just fails.
  hwloc_topology_set_components(handle, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  require(hwloc_topology_load(handle));
  return topology;
}

CpuSet read_binding(hwloc_topology_t topology) {
  CpuSet binding(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (!binding) throw std::bad_alloc();
  const hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(topology);
  if (hwloc_get_cpubind(topology, binding.get(), HWLOC_CPUBIND_PROCESS) != 0 ||
      !hwloc_bitmap_intersects(binding.get(), allowed))
    hwloc_bitmap_fill(binding.get());
  hwloc_bitmap_and(binding.get(), binding.get(), allowed);
  return binding;
}

std::int32_t socket_holding(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
  if (hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE) == 0) return 0;
  const hwloc_obj* socket =
      hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus, HWLOC_OBJ_PACKAGE, nullptr);
  if (socket == nullptr || !hwloc_bitmap_isincluded(cpus, socket->cpuset)) return Place::unbound;
  // The logical index skips sockets outside the cpuset, which may differ from rank to rank.
  const bool numbered = socket->os_index != HWLOC_UNKNOWN_INDEX;
  return static_cast<std::int32_t>(numbered ? socket->os_index : socket->logical_index);
}

std::int32_t name_if_holding(const hwloc_obj* object, hwloc_const_cpuset_t cpus) {
  if (object == nullptr || !hwloc_bitmap_isincluded(cpus, object->cpuset)) return Place::unbound;
  return hwloc_bitmap_first(object->complete_cpuset);
}

ino_t inode_of(const char* path) {
  struct stat status{};
  return stat(path, &status) == 0 ? status.st_ino : 0;
}

template <class... Parts>
std::uint64_t fingerprint(const Parts&... parts) {
  return std::hash<std::string>()((fmt::format("{}/", parts) + ...));
}

void identify_host(Locality& here) {
  utsname system{};
  uname(&system);
  std::string boot = system.nodename;  // in case the kernel's own id is hidden
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  here.machine = fingerprint(boot);
  here.host = fingerprint(boot, std::string(system.nodename), inode_of("/proc/self/ns/ipc"));
}

void measure_allowance(hwloc_const_cpuset_t allowed, Locality& here) {
  // A synthetic topology may claim more CPUs than there are.
  const long online = std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
  here.machine_cpus = std::clamp<long>(hwloc_bitmap_weight(allowed), 1, online);
  here.pool = fingerprint(hwloc_bitmap_first(allowed), hwloc_bitmap_last(allowed));
  if (const auto quota = read_cpu_quota(); quota && quota->cpus < here.machine_cpus) {
    here.machine_cpus = std::max(static_cast<std::uint32_t>(quota->cpus), 1U);
    here.pool = fingerprint(inode_of(quota->group.c_str()));
  }
}

}  // namespace

Locality detect_locality() {
  const Topology topology = load_topology();
  const CpuSet binding = read_binding(topology.get());
  Locality here;
  identify_host(here);
  measure_allowance(hwloc_topology_get_allowed_cpuset(topology.get()), here);
  here.socket = socket_holding(topology.get(), binding.get());
  const auto nearest = [&](hwloc_obj_type_t type) {
    return hwloc_get_next_obj_covering_cpuset_by_type(topology.get(), binding.get(), type, nullptr);
  };
  const hwloc_obj* cache = nearest(HWLOC_OBJ_L3CACHE);
  here.numa = name_if_holding(nearest(HWLOC_OBJ_NUMANODE), binding.get());
  here.cache = name_if_holding(cache, binding.get());
  here.cache_bytes = cache != nullptr ? cache->attr->cache.size : 0;
  here.first_cpu = hwloc_bitmap_first(binding.get());
  here.bound_cpus = hwloc_bitmap_weight(binding.get());
  return here;
}

Fabric fabric_of(std::span<const Locality> processes) {
  return std::ranges::all_of(processes, &Locality::has_rdma) ? Fabric::rdma : Fabric::tcp;
}

std::uint64_t cache_share(std::span<const Locality> processes, const Locality& one) {
  constexpr std::uint64_t usual_share = 2U << 20U;
  if (one.cache == Place::unbound) return usual_share;
  const auto sharers = std::ranges::count_if(processes, [&one](const Locality& other) {
    return other.machine == one.machine && other.cache == one.cache;
  });
  return one.cache_bytes / std::max<std::uint64_t>(sharers, 1);
}

std::uint32_t oversubscription(std::span<const Locality> processes) {
  // A process competes with those that draw on its allowance, and with those bound as it is.
  using Cpus = std::tuple<std::uint64_t, std::uint64_t, std::uint32_t>;  // machine, which, how many
  std::map<Cpus, std::uint32_t> in_pool;
  std::map<Cpus, std::uint32_t> in_binding;
  const auto turns = [](std::uint32_t users, std::uint32_t cpus) {
    return 1 + (users - 1) / std::max(cpus, 1U);
  };
  std::uint32_t most = 1;
  for (const Locality& p : processes) {
    most = std::max({most, turns(++in_pool[{p.machine, p.pool, p.machine_cpus}], p.machine_cpus),
                     turns(++in_binding[{p.machine, p.first_cpu, p.bound_cpus}], p.bound_cpus)});
  }
  return most;
}

}  // namespace ucg
