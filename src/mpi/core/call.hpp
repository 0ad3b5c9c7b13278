// One collective call in MPI's own terms, whatever its form and the width of its counts.
#pragma once

#include <ucg/types.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "mpi/abi/mpi.hpp"

namespace ucg::mpi {

enum class Form { blocking, nonblocking, persistent };

// In place of an MPI error code: nothing has happened, and the host MPI should run the call.
constexpr int to_host = -1;

// The caller's array of int, MPI_Count or MPI_Aint.
class Integers {
 public:
  Integers() = default;
  template <std::signed_integral T>
  Integers(const T* values) : values_(values), wide_(sizeof(T) == sizeof(int64_t)) {}

  explicit operator bool() const { return values_ != nullptr; }

  int64_t operator[](size_t index) const {
    if (!wide_) return static_cast<const int*>(values_)[index];
    int64_t value = 0;
    std::memcpy(&value, static_cast<const int64_t*>(values_) + index, sizeof value);
    return value;
  }

 private:
  const void* values_ = nullptr;
  bool wide_ = false;
};

// The sending or the receiving half of the arguments.
struct Side {
  const void* buffer = nullptr;
  MPI_Count count = 0;
  MPI_Datatype type = {};
  Integers counts = {};
  Integers displacements = {};
  const MPI_Datatype* types = nullptr;
};

// Bcast has only `recv`. A reduction's count or counts, and its type, go in `recv` too.
struct MpiCall {
  ucg_collective_t collective;
  Side send = {};
  Side recv = {};
  MPI_Op op = {};
  int root = 0;
  bool to_neighbors = false;
};

// With no arguments yet. `id` is as in signatures.h.
constexpr MpiCall call_of(int id) {
  if (id < UCG_COLLECTIVE_LAST) return {.collective = static_cast<ucg_collective_t>(id)};
  return {.collective = static_cast<ucg_collective_t>(UCG_ALLGATHER + id - UCG_COLLECTIVE_LAST),
          .to_neighbors = true};
}

// In lower case.
inline const char* name_of(ucg_collective_t collective, bool to_neighbors = false) {
  switch (collective + (to_neighbors ? UCG_COLLECTIVE_LAST - UCG_ALLGATHER : 0)) {
#define UCG_NAME(Name, name, signature, id) \
  case id: return #name;
    UCG_COLLECTIVES(UCG_NAME)
    UCG_NEIGHBOR_COLLECTIVES(UCG_NAME)
#undef UCG_NAME
    default: return "";
  }
}

inline const char* name_of(const MpiCall& call) {
  return name_of(call.collective, call.to_neighbors);
}

}  // namespace ucg::mpi
