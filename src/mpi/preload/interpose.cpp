#include "mpi/preload/interpose.hpp"

#include "mpi/core/ucs_signals.hpp"

namespace ucg::mpi {

void* outermost(const char* name, const char* profiling_name, void* ours) {
  void* next = dlsym(RTLD_NEXT, name);
  void* host = dlsym(RTLD_NEXT, profiling_name);
  return next == host || library_of(next) == library_of(host) ? ours : next;
}

}  // namespace ucg::mpi
