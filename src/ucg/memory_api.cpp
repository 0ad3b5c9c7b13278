// The C API's memory, which neighbours can map.
#include <ucg/ucg.h>

#include "heap/heap.hpp"

ucs_status_t ucg_mem_alloc(size_t bytes, void** address) {
  ucg::heap::prepare_for_forks();
  *address = ucg::heap::allocate(bytes);
  return *address != nullptr ? UCS_OK : UCS_ERR_NO_MEMORY;
}

ucs_status_t ucg_mem_free(void* address) {
  if (!ucg::heap::file().holds(address)) return UCS_ERR_NO_ELEM;
  ucg::heap::release(address);
  return UCS_OK;
}
