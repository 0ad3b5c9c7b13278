#include "topo/locality.hpp"

#include <fmt/core.h>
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
#include "topo/hwloc_library.hpp"

namespace ucg {
namespace {

void require(int result) {
  if (result != 0)
    throw std::system_error(errno, std::generic_category(), "hwloc cannot read this machine");
}

// This machine, and the CPUs that this process is bound to.
class Topology {
 public:
  Topology() {
    load();
    if (!binding_) throw std::bad_alloc();
    if (hwloc.get_cpubind(topology_.get(), binding(), HWLOC_CPUBIND_PROCESS) != 0 ||
        !hwloc.bitmap_intersects(binding(), allowed()))
      hwloc.bitmap_fill(binding());
    hwloc.bitmap_and(binding(), binding(), allowed());
  }

  hwloc_cpuset_t binding() const { return binding_.get(); }
  hwloc_const_cpuset_t allowed() const {
    return hwloc.topology_get_allowed_cpuset(topology_.get());
  }

  // The first that has a CPU of the binding, or null.
  const hwloc_obj* nearest(hwloc_obj_type_t type) const {
    const hwloc_obj* object = first(type);
    while (object != nullptr && !hwloc.bitmap_intersects(binding(), object->cpuset))
      object = object->next_cousin;
    return object;
  }

  std::int32_t socket() const {
    if (first(HWLOC_OBJ_PACKAGE) == nullptr) return 0;
    const hwloc_obj* socket = nearest(HWLOC_OBJ_PACKAGE);
    if (!holds_binding(socket)) return Place::unbound;
    // The logical index skips sockets outside the cpuset, which may differ from rank to rank.
    const bool numbered = socket->os_index != HWLOC_UNKNOWN_INDEX;
    return static_cast<std::int32_t>(numbered ? socket->os_index : socket->logical_index);
  }

  std::int32_t name_if_holding(const hwloc_obj* object) const {
    return holds_binding(object) ? hwloc.bitmap_first(object->complete_cpuset) : Place::unbound;
  }

  const HwlocLibrary hwloc;

 private:
  // Only what UCG uses, which keeps it quick.
  void load() {
    hwloc_topology_t handle = nullptr;
    require(hwloc.start(&handle));
    topology_.reset(handle);
    hwloc.topology_set_all_types_filter(handle, HWLOC_TYPE_FILTER_KEEP_NONE);
    for (const hwloc_obj_type_t type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_L3CACHE})
      hwloc.topology_set_type_filter(handle, type, HWLOC_TYPE_FILTER_KEEP_ALL);
    // A NUMA domain that is part of a socket hangs from one of these.
    hwloc.topology_set_type_filter(handle, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    // That backend would move this thread to every CPU in turn. Elsewhere the call just fails.
    hwloc.topology_set_components(handle, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    require(hwloc.topology_load(handle));
  }

  const hwloc_obj* first(hwloc_obj_type_t type) const {
    return hwloc.get_obj_by_depth(topology_.get(), hwloc.get_type_depth(topology_.get(), type), 0);
  }

  bool holds_binding(const hwloc_obj* object) const {
    return object != nullptr && hwloc.bitmap_isincluded(binding(), object->cpuset);
  }

  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology_{nullptr,
                                                                        hwloc.topology_destroy};
  std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> binding_{hwloc.bitmap_alloc(),
                                                                     hwloc.bitmap_free};
};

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

void measure_allowance(const Topology& topology, Locality& here) {
  const HwlocLibrary& hwloc = topology.hwloc;
  const hwloc_const_cpuset_t allowed = topology.allowed();
  // A synthetic topology may claim more CPUs than there are.
  const long online = std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
  here.machine_cpus = std::clamp<long>(hwloc.bitmap_weight(allowed), 1, online);
  here.pool = fingerprint(hwloc.bitmap_first(allowed), hwloc.bitmap_last(allowed));
  if (const auto quota = read_cpu_quota(); quota && quota->cpus < here.machine_cpus) {
    here.machine_cpus = std::max(static_cast<std::uint32_t>(quota->cpus), 1U);
    here.pool = fingerprint(inode_of(quota->group.c_str()));
  }
}

}  // namespace

Locality detect_locality() {
  const Topology topology;
  Locality here;
  identify_host(here);
  measure_allowance(topology, here);
  here.socket = topology.socket();
  const hwloc_obj* cache = topology.nearest(HWLOC_OBJ_L3CACHE);
  here.numa = topology.name_if_holding(topology.nearest(HWLOC_OBJ_NUMANODE));
  here.cache = topology.name_if_holding(cache);
  here.cache_bytes = cache != nullptr ? cache->attr->cache.size : 0;
  here.first_cpu = topology.hwloc.bitmap_first(topology.binding());
  here.bound_cpus = topology.hwloc.bitmap_weight(topology.binding());
  return here;
}

Fabric fabric_of(std::span<const Locality> processes) {
  return std::ranges::all_of(processes, &Locality::has_rdma) ? Fabric::rdma : Fabric::tcp;
}

Wire wire_of(std::span<const Locality> processes) {
  const auto is_with_first = [&](const Locality& it) { return it.host == processes.front().host; };
  if (std::ranges::all_of(processes, is_with_first)) return {};
  Wire worst{.megabytes_a_second = UINT32_MAX};
  for (const Locality& it : processes) {
    worst.latency_ns = std::max(worst.latency_ns, it.wire.latency_ns);
    worst.tcp_cards = std::max(worst.tcp_cards, it.wire.tcp_cards);
    if (it.wire.megabytes_a_second != 0)
      worst.megabytes_a_second = std::min(worst.megabytes_a_second, it.wire.megabytes_a_second);
  }
  constexpr std::uint32_t ten_gigabits = 1250;
  if (worst.megabytes_a_second == UINT32_MAX)
    worst.megabytes_a_second = ten_gigabits * (fabric_of(processes) == Fabric::rdma ? 10 : 1);
  return worst;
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
