#include "mpi/core/typemap.hpp"

#include <array>
#include <optional>
#include <tuple>
#include <vector>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"

namespace ucg::mpi {
namespace {

struct Envelope {
  explicit Envelope(MPI_Datatype handle) {
    if (PMPI_Type_get_envelope_c != nullptr) {
      check(PMPI_Type_get_envelope_c(handle, &ints, &addresses, &counts, &types, &combiner));
      return;
    }
    std::array<int, 3> lengths{};
    check(PMPI_Type_get_envelope(handle, lengths.data(), &lengths[1], &lengths[2], &combiner));
    std::tie(ints, addresses, types) = std::tuple_cat(lengths);
  }

  bool is_derived() const { return types > 0; }

  MPI_Count ints = 0;
  MPI_Count addresses = 0;
  MPI_Count counts = 0;
  MPI_Count types = 0;
  int combiner = 0;
};

// The arguments with which a derived type was made.
struct TypeContents {
  TypeContents(MPI_Datatype handle, const Envelope& envelope) : combiner(envelope.combiner) {
    std::vector<int> ints(envelope.ints);
    std::vector<MPI_Aint> addresses(envelope.addresses);
    std::vector<MPI_Count> counts(envelope.counts);
    std::vector<MPI_Datatype> handles(envelope.types);
    check(PMPI_Type_get_contents_c != nullptr
              ? PMPI_Type_get_contents_c(handle, envelope.ints, envelope.addresses, envelope.counts,
                                         envelope.types, ints.data(), addresses.data(),
                                         counts.data(), handles.data())
              : PMPI_Type_get_contents(handle, static_cast<int>(envelope.ints),
                                       static_cast<int>(envelope.addresses),
                                       static_cast<int>(envelope.types), ints.data(),
                                       addresses.data(), handles.data()));
    numbers.assign(ints.begin(), ints.end());
    numbers.insert(numbers.end(), addresses.begin(), addresses.end());
    numbers.insert(numbers.end(), counts.begin(), counts.end());
    for (MPI_Datatype part : handles) {
      parts.push_back(measure(part));
      if (parts.back().derived) check(PMPI_Type_free(&part));
    }
  }

  int combiner;
  std::vector<int64_t> numbers;  // in the constructor's order, whatever their width
  std::vector<Datatype> parts;
};

struct Block {
  int64_t offset;
  int64_t length;
  const Datatype& type;
};

// Whether each of the `count` blocks starts where the one before it ends.
template <class BlockAt>
bool abut(int64_t count, const BlockAt& block_at) {
  std::optional<int64_t> end;
  for (int64_t index = 0; index < count; ++index) {
    const auto& [offset, length, type] = block_at(index);
    if (length == 0 || type.size == 0) continue;
    const int64_t start = offset + type.true_lb;
    if (!type.is_contiguous(length) || start != end.value_or(start)) return false;
    end = start + length * type.size;
  }
  return true;
}

// For a type that is as large as its span, and so has no gaps unless it also overlaps itself.
bool is_in_order(const TypeContents& contents) {
  const std::vector<int64_t>& n = contents.numbers;
  const Datatype& part = contents.parts.front();
  const int combiner = contents.combiner;
  const bool in_elements = combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_INDEXED ||
                           combiner == MPI_COMBINER_INDEXED_BLOCK;
  const int64_t unit = in_elements ? part.extent : 1;
  switch (combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED: return part.dense;
    case MPI_COMBINER_CONTIGUOUS: return part.is_contiguous(n[0]);
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY: return part.is_contiguous();
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
      return part.is_contiguous(n[1]) && (n[0] == 1 || n[2] * unit == n[1] * part.size);
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
      return abut(n[0], [&](int64_t i) { return Block{n[2 + i] * unit, n[1], part}; });
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
      return abut(n[0], [&](int64_t i) { return Block{n[1 + n[0] + i] * unit, n[1 + i], part}; });
    case MPI_COMBINER_STRUCT:
      return abut(n[0],
                  [&](int64_t i) { return Block{n[1 + n[0] + i], n[1 + i], contents.parts[i]}; });
    default: return false;
  }
}

}  // namespace

Datatype measure(MPI_Datatype handle) {
  const Envelope envelope(handle);
  Datatype type = {.handle = handle, .derived = envelope.is_derived()};
  MPI_Count lower_bound = 0;
  check(PMPI_Type_size_x(handle, &type.size));
  check(PMPI_Type_get_extent_x(handle, &lower_bound, &type.extent));
  check(PMPI_Type_get_true_extent_x(handle, &type.true_lb, &type.true_extent));
  if (type.size == 0) return {.handle = handle, .dense = true, .derived = type.derived};
  type.dense = type.size == type.true_extent &&
               (!type.derived || is_in_order(TypeContents(handle, envelope)));
  return type;
}

int combiner_of(MPI_Datatype handle) { return Envelope(handle).combiner; }

}  // namespace ucg::mpi
