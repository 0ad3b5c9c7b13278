// Large blocks of MPI_Alloc_mem come from UCG's heap, where the node's other ranks can reach them.
#include <ucg/ucg.h>

#include <atomic>

#include "heap/heap.hpp"
#include "mpi/preload/interpose.hpp"
#include "util/library.hpp"

using namespace ucg::mpi;

namespace {

std::atomic<decltype(&ucg_mem_alloc)> allocate;
std::atomic<decltype(&ucg_mem_free)> release;

// Either the adapter or the component has loaded libucg, which then stays.
bool finds_heap() {
  if (allocate != nullptr) return true;
  const ucg::Library library(dlopen("libucg.so.0", RTLD_LAZY | RTLD_NOLOAD));
  if (!library) return false;
  release = ucg::function_in<decltype(ucg_mem_free)>(library.get(), "ucg_mem_free");
  allocate = ucg::function_in<decltype(ucg_mem_alloc)>(library.get(), "ucg_mem_alloc");
  return allocate != nullptr;
}

}  // namespace

// An info may ask for memory that only the host can give.
UCG_INTERPOSE(Alloc_mem)(MPI_Aint bytes, MPI_Info info, void* address) {
  if (bytes >= static_cast<MPI_Aint>(ucg::heap::large_allocation) && info == MPI_INFO_NULL &&
      address != nullptr && (is_beside_component || is_serving()) && finds_heap() &&
      allocate.load()(bytes, static_cast<void**>(address)) == UCS_OK)
    return MPI_SUCCESS;
  return PMPI_Alloc_mem(bytes, info, address);
}

UCG_INTERPOSE(Free_mem)(void* address) {
  if (release != nullptr && release.load()(address) == UCS_OK) return MPI_SUCCESS;
  return PMPI_Free_mem(address);
}
