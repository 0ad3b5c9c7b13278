// Memory that the CPU cannot touch. UCG asks the CUDA or ROCm runtime that the process has loaded,
// and loads none itself.
#pragma once

#include <ucg/ucg.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ucg::mpi::device {

// Comes first, once the engine runs.
void start(ucg_context_h context);

// Whether this process has a runtime loaded, and whether it has or may yet get one.
bool has_runtime();
bool is_possible();

// For a job in which some rank says so. Its ranks then agree on their long calls.
void expect_in_job();

// UCS_MEMORY_TYPE_UNKNOWN is a kind of device memory that only UCX knows.
ucs_memory_type_t memory_type_of(const void* address, std::size_t bytes);

// Either side may be of that type. Returns false if only the host MPI can do it.
bool copy(ucs_memory_type_t type, void* to, const void* from, std::size_t bytes);

// The stub's count of lookups, and its value when all memory was last known to be the host's.
inline constexpr unsigned no_stub = 0;
inline const unsigned* lookups = &no_stub;
inline std::atomic<std::uint64_t> quiet_at = UINT64_MAX;

// The warm path's test. If it fails, there may still be no device.
inline bool is_ruled_out() {
  return __atomic_load_n(lookups, __ATOMIC_RELAXED) == quiet_at.load(std::memory_order_relaxed);
}

}  // namespace ucg::mpi::device
