// A send or receive buffer, with guard bytes around and between its blocks.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <tuple>

#include "datatype.hpp"

// Where the blocks lie, in the collectives that take displacements.
enum class Arrangement { packed, gapped, descending, negative };

// What a rank decides alone about a buffer.
struct Storage {
  Shape shape;
  Arrangement arrangement = Arrangement::packed;
  int skew = 0;  // elements by which the data miss a cache line's start
};

// A buffer as MPI takes it. All is null for one that the call must ignore.
template <class Count, class Displacement>
struct Arguments {
  void* address = nullptr;
  Count count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  std::vector<Count> counts;
  std::vector<Displacement> displacements;
  std::vector<MPI_Datatype> types;
};

using PlainArguments = Arguments<int, int>;
using LargeArguments = Arguments<MPI_Count, MPI_Aint>;

class Buffer {
 public:
  // With `mixed_types`, for Alltoallw, odd blocks have the predefined type and displacements count
  // bytes. Guards differ between buffers, or a gap copied from one to another would pass unseen.
  Buffer(const Element& element, const Storage& storage, const std::vector<int>& counts,
         bool mixed_types, std::byte guard);

  int blocks() const { return static_cast<int>(blocks_.size()); }
  void write(int block, const Values& values);
  Values read(int block, std::size_t count) const;

  bool is_untouched_from(int block, int element) const;
  // Turns the blocks into guard bytes too, and says whether all others still were.
  bool wipe();

  template <class Kind>
  const Kind& arguments() const {
    return std::get<Kind>(arguments_);
  }

  std::span<std::byte> pages() const { return {memory_.get(), bytes_}; }
  void free_datatype() { shaped_.free(); }

 private:
  struct Block {
    const Datatype* type;
    int count;
    MPI_Aint displacement = 0;

    int items() const { return count / type->map().shape.elements; }
    MPI_Aint bytes() const { return items() * type->map().extent; }
  };

  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  void arrange(Arrangement arrangement, bool mixed_types);
  void allocate(int skew);
  template <class Kind>
  void describe_to_mpi(Kind& arguments, bool mixed_types) const;

  Datatype shaped_, predefined_;
  std::vector<Block> blocks_;
  std::byte guard_;
  std::unique_ptr<std::byte, Free> memory_;
  std::size_t bytes_ = 0;
  std::byte* origin_ = nullptr;
  std::tuple<PlainArguments, LargeArguments> arguments_;
};
