// What the ops compute.

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

using enum Collective;

namespace {

static_assert(std::endian::native == std::endian::little);

// Reduces `count` copies of an integer, one element into the buffers, and expects `result`.
void expect_reduction(const Element& element, MPI_Op op, std::int64_t mine, std::int64_t result,
                      int count) {
  const std::size_t size = element.extent;
  Values from((count + 2) * size);
  Values into = from;
  Values expected = from;
  for (int i = 1; i <= count; ++i) {
    std::memcpy(&from[i * size], &mine, size);
    std::memcpy(&expected[i * size], &result, size);
  }
  MPI_Allreduce(&from[size], &into[size], count, element.handle, op, MPI_COMM_WORLD);
  if (into != expected) fail(fmt::format("expected {} x {} in {}", count, result, element.name));
}

bool allows(const Element& element, Op op) { return std::ranges::count(element.ops, op) > 0; }

template <class Value>
void expect_lowest_index_among_equals(MPI_Comm comm, MPI_Datatype type) {
  struct Located {
    Value value;
    int index;
  };
  for (const MPI_Op op : {MPI_MINLOC, MPI_MAXLOC}) {
    std::vector<Located> pairs(1000);
    for (int i = 0; i < std::ssize(pairs); ++i) pairs[i] = {Value(i), i - rank_in(comm)};
    MPI_Allreduce(MPI_IN_PLACE, pairs.data(), 1000, type, op, comm);
    for (int i = 0; i < std::ssize(pairs); ++i)
      EXPECT(pairs[i].value == Value(i) && pairs[i].index == i - (size_of(comm) - 1));
  }
}

}  // namespace

// This and the next two take two ranks.
SCENARIO(signedness) {
  const bool first = rank_in() == 0;
  for (const Element& element : all_elements())
    if (element.is_integer && allows(element, Op::min))
      for (const int count : {1, 200}) {
        const int all_ones = -1;
        const int small = element.is_signed ? 1 : 0;
        const int mine = first ? all_ones : small;
        expect_reduction(element, MPI_MIN, mine, element.is_signed ? all_ones : small, count);
        expect_reduction(element, MPI_MAX, mine, element.is_signed ? small : all_ones, count);
      }
}

SCENARIO(vector_body_and_tail) {
  for (int count = 1; count <= 130; ++count) {
    expect_reduction(element_of(MPI_UINT8_T), MPI_SUM, rank_in() == 0 ? 200 : 100, 44, count);
    for (const Element& element : all_elements())
      for (const Op op : element.ops)
        check(MPI_COMM_WORLD, {.collective = allreduce,
                               .element = element.handle,
                               .op = op,
                               .count = count,
                               .receive = {.skew = 1}});
  }
}

SCENARIO(logical_ops) {
  const int mine = rank_in() == 0 ? 2 : 4;
  for (const Element& element : all_elements())
    if (element.is_integer && allows(element, Op::land))
      for (const int count : {1, 200}) {
        expect_reduction(element, MPI_LAND, mine, 1, count);
        expect_reduction(element, MPI_LOR, mine, 1, count);
        expect_reduction(element, MPI_LXOR, mine, 0, count);
      }
}

SCENARIO(ties_between_padded_pairs) {
  everywhere(allreduce, [](MPI_Comm comm) {
    expect_lowest_index_among_equals<double>(comm, MPI_DOUBLE_INT);
    expect_lowest_index_among_equals<short>(comm, MPI_SHORT_INT);
    expect_lowest_index_among_equals<long double>(comm, MPI_LONG_DOUBLE_INT);
  });
}

SCENARIO(non_commutative_op) {
  for (const Traits& traits : all_collectives())
    if (traits.reduces)
      for (const int count : {12, 9000})
        sweep({.collective = traits.collective,
               .element = MPI_UINT32_T,
               .op = Op::matrix_product,
               .count = count,
               .receive = {{Shape::contiguous, 3}}});
}

// Of three ranks, one has 2048 and the others 1. Rounding after each term would give 2048.
SCENARIO(half_precision) {
  std::vector<std::tuple<MPI_Datatype, std::uint16_t, std::uint16_t>> large_and_one;
#ifdef MPIX_C_FLOAT16
  large_and_one.emplace_back(MPIX_C_FLOAT16, 0x6800, 0x3C00);
#endif
#ifdef MPIX_BFLOAT16
  large_and_one.emplace_back(MPIX_BFLOAT16, 0x4380, 0x3F80);  // 256 here
#endif
  for (const auto& [type, large, one] : large_and_one) {
    std::vector<std::uint16_t> sums(3000, one);
    for (std::size_t i = rank_in(); i < sums.size(); i += 3) sums[i] = large;
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), 3000, type, MPI_SUM, MPI_COMM_WORLD);
    EXPECT(std::ranges::count(sums, large + 1) == 3000);
  }
}
