// Derived datatypes that describe the same elements in different ways, and user ops over them.
#pragma once

#include <string>

#include "elements.hpp"

// How one item of a datatype lies in memory.
struct Shape {
  enum Kind {
    predefined,
    contiguous,
    strided,   // every other element
    reversed,  // no gaps, but the last element comes first
    padded,    // an element's gap after each item
    shifted,   // contiguous, but `shift` bytes from the buffer's address
  };

  Kind kind = predefined;
  int elements = 1;
  MPI_Aint shift = 0;
};

std::string describe(const Shape& shape);

// Moves values in and out of memory without MPI's help.
struct Typemap {
  const Element* element;
  Shape shape;
  MPI_Aint lower_bound = 0, extent = 0;

  Values read(const std::byte* buffer, std::size_t count) const;
  void write(std::byte* buffer, const Values& values) const;
};

class Datatype {
 public:
  Datatype(const Element& element, Shape shape);
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype() { free(); }

  MPI_Datatype handle() const { return handle_; }
  const Typemap& map() const { return map_; }
  void free();

 private:
  MPI_Datatype handle_;
  Typemap map_;
};

// A predefined op, or a user op of the same meaning that accepts any Datatype.
class Operation {
 public:
  Operation(Op op, bool user_defined);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation() { free(); }

  MPI_Op handle() const { return handle_; }
  void free();

 private:
  MPI_Op handle_;
  bool owned_;
};
