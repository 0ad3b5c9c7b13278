#include "mpi/preload/holds.hpp"

#include <algorithm>
#include <vector>

#include "mpi/core/no_destructor.hpp"
#include "mpi/core/runtime.hpp"
#include "mpi/preload/interpose.hpp"

namespace ucg::mpi::holds {
namespace {

template <class Handle>
class Held {
 public:
  void hold(Handle handle) {
    const auto guard = runtime::lock(mutex_);
    auto entry = place_of(handle);
    if (entry == entries_.end() || entry->handle != handle)
      entry = entries_.insert(entry, {handle});
    ++entry->holds;
  }

  void release(Handle handle, int (*host_free)(Handle*)) {
    for (int frees = drop(handle); frees > 0; --frees) {
      Handle copy = handle;
      host_free(&copy);
    }
  }

  // Frees `*handle`, now or later.
  int free(Handle* handle, Handle null, int (*host_free)(Handle*)) {
    if (handle == nullptr || !postpone(*handle)) return host_free(handle);
    *handle = null;
    return MPI_SUCCESS;
  }

 private:
  struct Entry {
    Handle handle;
    int holds = 0;
    int frees = 0;  // MPI_Type_get_contents may give out the same handle again
  };

  auto place_of(Handle handle) {
    return std::ranges::lower_bound(entries_, handle, {}, &Entry::handle);
  }

  // Returns how many frees are now due.
  int drop(Handle handle) {
    const auto guard = runtime::lock(mutex_);
    const auto entry = place_of(handle);
    if (--entry->holds > 0) return 0;
    const int frees = entry->frees;
    entries_.erase(entry);
    return frees;
  }

  bool postpone(Handle handle) {
    const auto guard = runtime::lock(mutex_);
    const auto entry = place_of(handle);
    if (entry == entries_.end() || entry->handle != handle) return false;
    ++entry->frees;
    return true;
  }

  std::mutex mutex_;
  std::vector<Entry> entries_;  // sorted
};

constinit NoDestructor<Held<MPI_Datatype>> types;
constinit NoDestructor<Held<MPI_Op>> ops;

}  // namespace

void hold_type(MPI_Datatype type) { types->hold(type); }
void hold_op(MPI_Op op) { ops->hold(op); }
void release_type(MPI_Datatype type) noexcept { types->release(type, PMPI_Type_free); }
void release_op(MPI_Op op) noexcept { ops->release(op, PMPI_Op_free); }

}  // namespace ucg::mpi::holds

UCG_INTERPOSE(Type_free)(MPI_Datatype* type) {
  return ucg::mpi::holds::types->free(type, MPI_DATATYPE_NULL, PMPI_Type_free);
}

UCG_INTERPOSE(Op_free)(MPI_Op* op) {
  return ucg::mpi::holds::ops->free(op, MPI_OP_NULL, PMPI_Op_free);
}
