// Turns the arguments of a type's constructor into the engine's runs of bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "mpi/core/datatype.hpp"

namespace ucg::mpi {

// As MPI_Type_get_contents gives them.
struct TypeContents {
  int combiner;
  std::vector<int64_t> numbers;  // the ints, then the addresses, then the large counts
  std::vector<Datatype> parts;
  bool has_large_counts = false;
};

// Both set `dense` and `flat`, of a type that has its sizes and is not empty.
void flatten(Datatype& type, const TypeContents& contents);
void flatten_predefined(Datatype& type);

}  // namespace ucg::mpi
