#include "mpi/core/typemap.hpp"

#include <array>
#include <tuple>
#include <vector>

#include "mpi/core/error.hpp"
#include "mpi/core/flatten.hpp"
#include "mpi/core/runtime.hpp"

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

TypeContents contents_of(MPI_Datatype handle, const Envelope& envelope) {
  TypeContents contents{envelope.combiner};
  auto& [combiner, numbers, parts, has_large_counts] = contents;
  has_large_counts = envelope.counts > 0;
  std::vector<int> ints(envelope.ints);
  std::vector<MPI_Aint> addresses(envelope.addresses);
  std::vector<MPI_Count> counts(envelope.counts);
  std::vector<MPI_Datatype> handles(envelope.types);
  check(PMPI_Type_get_contents_c != nullptr
            ? PMPI_Type_get_contents_c(handle, envelope.ints, envelope.addresses, envelope.counts,
                                       envelope.types, ints.data(), addresses.data(), counts.data(),
                                       handles.data())
            : PMPI_Type_get_contents(
                  handle, static_cast<int>(envelope.ints), static_cast<int>(envelope.addresses),
                  static_cast<int>(envelope.types), ints.data(), addresses.data(), handles.data()));
  numbers.reserve(ints.size() + addresses.size() + counts.size());
  numbers.assign(ints.begin(), ints.end());
  numbers.insert(numbers.end(), addresses.begin(), addresses.end());
  numbers.insert(numbers.end(), counts.begin(), counts.end());
  for (MPI_Datatype part : handles) {
    const Datatype* known = find_predefined(part);
    parts.push_back(known != nullptr ? *known : measure(part));
    if (parts.back().derived) check(PMPI_Type_free(&part));
  }
  return contents;
}

}  // namespace

Datatype measure(MPI_Datatype handle, bool may_defer) {
  Datatype type = {.handle = handle, .derived = true};
  MPI_Count lower_bound = 0;
  check(PMPI_Type_size_x(handle, &type.size));
  check(PMPI_Type_get_extent_x(handle, &lower_bound, &type.extent));
  check(PMPI_Type_get_true_extent_x(handle, &type.true_lb, &type.true_extent));
  // Otherwise nothing shows the order of its bytes, so the host will pack it.
  if (!runtime::adapter().has_envelope(handle)) return type;

  const Envelope envelope(handle);
  type.derived = envelope.is_derived();
  if (type.size == 0) return {.handle = handle, .dense = true, .derived = type.derived};
  constexpr MPI_Count long_list = 64;
  constexpr MPI_Count short_block = 256;
  const MPI_Count numbers = envelope.ints + envelope.addresses + envelope.counts;
  if (!type.derived)
    flatten_predefined(type);
  else if (may_defer && type.size != type.true_extent && numbers > long_list &&
           type.size < short_block * numbers)
    type.deferred = std::make_shared<DeferredFlattening>();
  else
    flatten(type, contents_of(handle, envelope));
  return type;
}

int combiner_of(MPI_Datatype handle) { return Envelope(handle).combiner; }

}  // namespace ucg::mpi
