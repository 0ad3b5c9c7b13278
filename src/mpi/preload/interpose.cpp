#include "mpi/preload/interpose.hpp"

namespace ucg::mpi {
namespace {

void* library_of(void* function) {
  Dl_info where = {};
  return dladdr(function, &where) != 0 ? where.dli_fbase : nullptr;
}

}  // namespace

void* outermost(const char* name, const char* profiling_name, void* ours) {
  void* next = dlsym(RTLD_NEXT, name);
  void* host = dlsym(RTLD_NEXT, profiling_name);
  return next == host || library_of(next) == library_of(host) ? ours : next;
}

}  // namespace ucg::mpi
