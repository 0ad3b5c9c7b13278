// What the core knows about an MPI datatype.
#pragma once

#include <ucg/ucg.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "mpi/abi/mpi.hpp"
#include "mpi/core/no_destructor.hpp"

namespace ucg::mpi {

// A long list of short blocks takes longer to flatten than to pack a few times, and many such types
// are used once. So the host packs it at first.
struct DeferredFlattening {
  std::atomic<unsigned> uses = 0;
  std::atomic<ucg_datatype_h> flat = nullptr;
  std::shared_ptr<ucg_datatype> owner;
};

struct Datatype {
  MPI_Datatype handle = {};
  MPI_Count size = 0;
  MPI_Count extent = 0;
  MPI_Count true_lb = 0;
  MPI_Count true_extent = 0;
  ucg_type_t element = UCG_TYPE_OPAQUE;
  uint16_t ops = 0;    // a bit for each ucg_op_t with which the engine reduces `element`
  bool dense = false;  // one element's bytes lie side by side, in the order in which they travel
  bool derived = false;
  bool is_fortran_logical = false;
  // For the engine, from the first byte on. Null if the type is contiguous, or cannot be flattened.
  std::shared_ptr<ucg_datatype> flat;
  std::shared_ptr<DeferredFlattening> deferred;  // in its place

  ucg_datatype_h flattened() const { return deferred ? deferred->flat.load() : flat.get(); }
  bool is_contiguous() const { return dense && extent == size; }
  bool is_contiguous(MPI_Count count) const { return dense && (extent == size || count <= 1); }
};

// Pointer arithmetic that is also defined for MPI_BOTTOM, and outside the buffer.
inline void* displaced(const void* base, int64_t bytes) {
  return std::bit_cast<void*>(std::bit_cast<uintptr_t>(base) + static_cast<uintptr_t>(bytes));
}

// Spreads MPI's handles, which are integers or addresses, over 2^bits slots.
template <class Handle>
size_t slot_of(Handle handle, int bits) {
  return (std::hash<Handle>{}(handle)*uint64_t{0x9e3779b97f4a7c15}) >> (64 - bits);
}

// A hash table that is filled when the engine starts and then only read.
constexpr int predefined_bits = 8;
extern NoDestructor<std::array<Datatype, 1 << predefined_bits>> predefined_types;
void learn_datatypes();

inline const Datatype* find_predefined(MPI_Datatype handle) {
  for (size_t slot = slot_of(handle, predefined_bits);; ++slot) {
    const Datatype& type = (*predefined_types)[slot % predefined_types->size()];
    if (type.handle == MPI_Datatype{}) return nullptr;
    if (type.handle == handle) return &type;
  }
}

// For a call that would otherwise have the host pack so many bytes of the type.
void flatten_if_it_pays(const Datatype& type, size_t bytes);

const Datatype* find_other_datatype(MPI_Datatype handle);

// Null if the host would refuse the type. The answer lasts as long as the type.
inline const Datatype* find_datatype(MPI_Datatype handle) {
  const Datatype* type = find_predefined(handle);
  return type != nullptr ? type : find_other_datatype(handle);
}

}  // namespace ucg::mpi
