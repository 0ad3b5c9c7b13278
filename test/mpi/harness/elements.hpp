// MPI's predefined datatypes, with the plain arithmetic that serves as the reference.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <string_view>
#include <vector>

#include "random.hpp"

enum class Op {
  sum,
  prod,
  min,
  max,
  land,
  lor,
  lxor,
  band,
  bor,
  bxor,
  minloc,
  maxloc,
  matrix_product,  // of 2x2 bytes held in a uint32: associative, but not commutative
};

std::string_view name_of(Op op);
// MPI_OP_NULL if MPI has no such op.
MPI_Op predefined_op(Op op);

// An array of elements as C lays them out.
using Values = std::vector<std::byte>;

struct Element {
  struct Field {
    std::size_t offset, bytes;
  };

  std::string_view name;
  MPI_Datatype handle;
  std::vector<Op> ops;  // that MPI allows on it
  int extent;
  std::vector<Field> fields;  // what MPI moves of an element; a pair's padding is not among them
  bool is_integer, is_signed;

  // Values for which the op gives an exact result, in whatever order it is applied.
  Values (*draw)(Random random, Op op, std::size_t count);
  // right[i] = left[i] op right[i]
  void (*fold)(Op op, const Values& left, Values& right);
  // The index of the first element that differs in value, or -1.
  std::ptrdiff_t (*mismatch)(const Values& a, const Values& b);
};

const std::vector<Element>& all_elements();
const Element& element_of(MPI_Datatype handle);
