// Makes UCX call some pages CUDA memory. They fault on any access outside the host MPI's own copy.

#include <dlfcn.h>
#include <mpi.h>
#include <sys/mman.h>
#include <ucp/api/ucp.h>
#include <ucs/memory/memtype_cache.h>

#include <cstdlib>
#include <span>
#include <vector>

#define NEXT(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

std::vector<std::span<std::byte>> device_pages;

void protect(int protection) {
  for (const auto pages : device_pages)
    if (mprotect(pages.data(), pages.size(), protection) != 0) std::abort();
}

template <class... Arguments>
int with_access(int (*copy)(Arguments...), Arguments... arguments) {
  protect(PROT_READ | PROT_WRITE);
  const int status = copy(arguments...);
  protect(PROT_NONE);
  return status;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void fake_device_claim(std::byte* pages, std::size_t bytes) {
  device_pages.emplace_back(pages, bytes);
  protect(PROT_NONE);
}

void fake_device_release_all() {
  protect(PROT_READ | PROT_WRITE);
  device_pages.clear();
}

[[gnu::visibility("default")]] ucs_status_t ucp_context_query(ucp_context_h context_p,
                                                              ucp_context_attr_t* attr) {
  const ucs_status_t status = NEXT(ucp_context_query)(context_p, attr);
  if ((attr->field_mask & UCP_ATTR_FIELD_MEMORY_TYPES) != 0)
    attr->memory_types |= UCS_BIT(UCS_MEMORY_TYPE_CUDA);
  return status;
}

[[gnu::visibility("default")]] ucs_status_t ucs_memtype_cache_lookup(const void* address,
                                                                     size_t size,
                                                                     ucs_memory_info_t* mem_info) {
  for (const auto pages : device_pages)
    if (address >= pages.data() && address < pages.data() + pages.size()) {
      *mem_info = {.type = UCS_MEMORY_TYPE_CUDA};
      return UCS_OK;
    }
  return NEXT(ucs_memtype_cache_lookup)(address, size, mem_info);
}

#ifdef OPEN_MPI
int ompi_datatype_sndrcv(const void* from, int from_count, MPI_Datatype from_type, void* to,
                         int to_count, MPI_Datatype to_type) {
  return with_access(NEXT(ompi_datatype_sndrcv), from, from_count, from_type, to, to_count,
                     to_type);
}
#else
[[gnu::visibility("default")]] int PMPI_Pack_c(const void* inbuf, MPI_Count incount,
                                               MPI_Datatype datatype, void* outbuf,
                                               MPI_Count outsize, MPI_Count* position,
                                               MPI_Comm comm) {
  return with_access(NEXT(PMPI_Pack_c), inbuf, incount, datatype, outbuf, outsize, position, comm);
}

[[gnu::visibility("default")]] int PMPI_Unpack_c(const void* inbuf, MPI_Count insize,
                                                 MPI_Count* position, void* outbuf,
                                                 MPI_Count outcount, MPI_Datatype datatype,
                                                 MPI_Comm comm) {
  return with_access(NEXT(PMPI_Unpack_c), inbuf, insize, position, outbuf, outcount, datatype,
                     comm);
}
#endif
}
#pragma GCC visibility pop
