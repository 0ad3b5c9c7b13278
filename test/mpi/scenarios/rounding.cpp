// Floating-point results, which depend on the order of operations.

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>
#include <limits>
#include <set>
#include <thread>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"

using enum Collective;

namespace {

using Floats = std::vector<float>;

constexpr int period = 61;

bool same_bits(const Floats& a, const Floats& b) {
  return std::memcmp(a.data(), b.data(), a.size() * sizeof(float)) == 0;
}

// Terms that cancel, so that almost any two orders of summing them round differently.
Floats delicate_terms(int rank, int count, int start = 0) {
  Floats terms(count);
  for (int i = 0; i < count; ++i) {
    Random random(rank, (start + i) % period);
    terms[i] = (start + i) % period == 0
                   ? std::array{1e8F, 1.0F, -1e8F, 1.0F}.at(rank % 4)
                   : std::ldexp(static_cast<float>(random.between(-9999999, 9999999)),
                                random.between(-8, 8));
  }
  return terms;
}

Floats allreduce_agreed_by_all(MPI_Comm comm, Floats values, MPI_Op op) {
  const int count = static_cast<int>(values.size());
  MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_FLOAT, op, comm);
  Floats first = values;
  MPI_Bcast(first.data(), count, MPI_FLOAT, 0, comm);
  EXPECT(same_bits(first, values));
  return values;
}

void check_nans_and_zeros(MPI_Comm comm, int odd_rank) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const Floats special{nan, -0.0F, 0.0F, -nan};
  const Floats ordinary{1, 0.0F, -0.0F, nan};
  Floats values(37);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = (rank_in(comm) == odd_rank ? special : ordinary)[i % 4];

  for (const MPI_Op op : {MPI_MIN, MPI_MAX}) {
    const Floats result = allreduce_agreed_by_all(comm, values, op);
    for (std::size_t i = 0; i < result.size(); ++i)
      EXPECT(std::isnan(special[i % 4])
                 ? std::isnan(result[i])
                 : result[i] == 0 && std::signbit(result[i]) == (op == MPI_MIN));
  }
}

// The last rank's result, of `count` elements, for terms that begin at `start` in their period.
Floats sum_on_last_rank(Collective collective, int count, int start) {
  const int last = size_of() - 1;
  const bool scatters = traits_of(collective).send == Traits::each_rank;
  Floats terms = delicate_terms(rank_in(), count, start);
  if (scatters) terms.insert(terms.begin(), static_cast<std::size_t>(last) * count, 0);
  Floats sums(count);
  const auto run = [&](auto function, auto counts, auto... root) {
    function(terms.data(), sums.data(), counts, MPI_FLOAT, MPI_SUM, root..., MPI_COMM_WORLD);
  };
  switch (collective) {
    case allreduce: run(MPI_Allreduce, count); break;
    case reduce: run(MPI_Reduce, count, last); break;
    case reduce_scatter: run(MPI_Reduce_scatter, std::vector(size_of(), count).data()); break;
    case reduce_scatter_block: run(MPI_Reduce_scatter_block, count); break;
    case scan: run(MPI_Scan, count); break;
    default: run(MPI_Exscan, count);
  }
  return sums;
}

// Adds a digest of each whole period in `sums`.
void collect_periods(const Floats& sums, int start, std::set<std::uint64_t>& digests) {
  for (int first = (period - start) % period; first + period <= std::ssize(sums); first += period) {
    std::uint64_t digest = 0;
    for (int i = 0; i < period; ++i)
      digest = Random(digest, std::bit_cast<std::uint32_t>(sums[first + i])).next();
    digests.insert(digest);
  }
}

}  // namespace

SCENARIO(same_bits_on_all_ranks) {
  everywhere(allreduce, [](MPI_Comm comm) {
    for (const int count : {1, 1000, 20000})
      allreduce_agreed_by_all(comm, delicate_terms(rank_in(comm), count), MPI_SUM);
    if (size_of(comm) > 1)
      for (int rank = 0; rank < size_of(comm); ++rank) check_nans_and_zeros(comm, rank);
  });
}

SCENARIO(same_bits_whoever_comes_first) {
  Random random(rank_in());
  everywhere(allreduce, [&](MPI_Comm comm) {
    for (const int count : {period, 20000}) {
      const Floats terms = delicate_terms(rank_in(comm), count);
      const Floats first = allreduce_agreed_by_all(comm, terms, MPI_SUM);
      for (int round = 0; round < 10; ++round) {
        std::this_thread::sleep_for(std::chrono::microseconds(random.between(0, 500)));
        EXPECT(same_bits(first, allreduce_agreed_by_all(comm, terms, MPI_SUM)));
      }
    }
  });
}

// Prints each distinct result that the same terms give, over algorithms, counts and positions.
SCENARIO(distinct_sums) {
  for (const Traits& traits : all_collectives()) {
    if (!traits.reduces) continue;
    std::set<std::uint64_t> digests;
    for_each_algorithm(MPI_COMM_WORLD, traits.collective, [&] {
      for (const auto& [count, start] : {std::pair{period, 0}, {1000, 7}, {70000, 30}})
        collect_periods(sum_on_last_rank(traits.collective, count, start), start, digests);
    });
    if (rank_in() == size_of() - 1)
      for (const std::uint64_t digest : digests) fmt::print("{} {:x}\n", traits.name, digest);
  }
}
