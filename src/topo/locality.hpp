// Where this process runs, as hwloc and the kernel see it.
#pragma once

#include <cstdint>
#include <span>

#include "topo/layout.hpp"

namespace ucg {

// Plain bytes: members send these to each other.
struct Locality {
  std::uint64_t host = 0;     // equal where memory can be shared: kernel, host name, IPC namespace
  std::uint64_t machine = 0;  // equal where CPUs are shared: containers on one kernel
  std::uint64_t pool = 0;     // equal where `machine_cpus` is one allowance: cpuset and quota
  std::uint64_t cache_bytes = 0;  // of the last-level cache nearest to the binding; 0 if unknown
  std::int32_t socket = Place::unbound;  // the one socket that holds every CPU of the binding
  std::int32_t numa = Place::unbound;    // likewise, named by its first CPU
  std::int32_t cache = Place::unbound;   // likewise, of the last level
  std::uint32_t first_cpu = 0;           // of the binding
  std::uint32_t bound_cpus = 1;
  std::uint32_t machine_cpus = 1;  // what the job may use of the machine, its CPU quota included
  std::uint64_t has_rdma = 0;      // these two are for the transport to fill in
  Wire wire;

  Place place() const { return {host, socket, numa, cache}; }
};

// Throws std::runtime_error if hwloc cannot read the machine.
Locality detect_locality();

// How many of these processes take turns on one CPU, rounded up, on the machine where that is most.
std::uint32_t oversubscription(std::span<const Locality> processes);

// RDMA only if all of these processes have it.
Fabric fabric_of(std::span<const Locality> processes);

// The slowest of these processes' links. Where none tells its rate, it is a usual one's.
Wire wire_of(std::span<const Locality> processes);

// The bytes of the last-level cache that fall to one of these processes.
std::uint64_t cache_share(std::span<const Locality> processes, const Locality& one);

}  // namespace ucg
