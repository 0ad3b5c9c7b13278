// Nested datatypes from all of MPI's constructors, and buffers that the host's own MPI_Unpack
// fills.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <vector>

#include "random.hpp"

// Ranks that draw alike from `shared` get the same type signature, each in a layout of its own.
class RandomType {
 public:
  RandomType(Random shared, Random& own, int depth);
  RandomType(const RandomType&) = delete;
  ~RandomType();

  MPI_Datatype handle() const { return handle_; }
  int size() const;

 private:
  MPI_Datatype handle_;
  bool is_derived_ = false;
};

class TypedBuffer {
 public:
  // With `has_gaps`, the blocks lie apart and in reverse order.
  TypedBuffer(const RandomType& type, std::vector<int> block_counts, bool has_gaps);

  // Both draw so many items from `source`: into the block, or for is_right to find there.
  void fill(int block, int items, Random source);
  void expect(int block, int items, Random source);
  // Every byte is as expected, in the gaps too.
  bool is_right() const { return memory_ == expected_; }

  void* address() { return &memory_[origin_]; }

  std::vector<int> counts, displacements, byte_displacements;
  std::vector<MPI_Aint> wide_byte_displacements;
  std::vector<MPI_Datatype> types;

 private:
  void unpack(std::vector<std::byte>& memory, int block, int items, Random source) const;

  const RandomType& type_;
  std::vector<std::byte> memory_, expected_;
  std::size_t origin_;
};
