// Gapped buffers: of any type, and of a size that must not be copied whole.

#include <sys/resource.h>

#include <array>
#include <vector>

#include "harness/communicator.hpp"
#include "harness/forms.hpp"
#include "harness/random_type.hpp"

namespace {

long peak_mebibytes() {
  rusage resources{};
  getrusage(RUSAGE_SELF, &resources);
  return resources.ru_maxrss / 1024;
}

// The caller has touched all of its buffers.
template <class Body>
void expect_no_copy(const char* what, Body body) {
  const long before = peak_mebibytes();
  body();
  if (const long growth = peak_mebibytes() - before; growth >= 16 && !has_option("sanitized"))
    fail(fmt::format("{} took {} MiB", what, growth));
  if (rank_in() == 0) fmt::print("{} {}\n", what, peak_mebibytes() - before);
}

void strided_bcast(std::vector<double>& memory, int doubles) {
  constexpr int run = 4;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(doubles / run, run, 2 * run, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  for (int i = 0; i < 2 * doubles; ++i) memory[i] = i + rank_in();
  expect_no_copy("bcast", [&] { MPI_Bcast(memory.data(), 1, type, 0, MPI_COMM_WORLD); });
  const int rank = rank_in();
  for (int i = 0; i < 2 * doubles; ++i) EXPECT(memory[i] == i + (i / run % 2 == 0 ? 0 : rank));
  MPI_Type_free(&type);
}

// Each rank has rows of a matrix, and gets rows of its transpose.
void transposing_alltoall(std::vector<double>& memory, int doubles) {
  const int rows = 1024;
  const int width = doubles / rows / size_of();
  const int stride = width * size_of();
  std::array<MPI_Datatype, 4> types{};
  auto& [block, sent, column, received] = types;
  MPI_Type_vector(rows, width, stride, MPI_DOUBLE, &block);
  MPI_Type_create_resized(block, 0, width * MPI_Aint{sizeof(double)}, &sent);
  MPI_Type_vector(width, 1, rows * size_of(), MPI_DOUBLE, &column);
  MPI_Type_create_resized(column, 0, sizeof(double), &received);
  for (MPI_Datatype& type : types) MPI_Type_commit(&type);
  const int rank = rank_in();
  const int all_rows = rows * size_of();
  for (int i = 0; i < rows * stride; ++i) memory[i] = (rank * rows * stride) + i;
  double* result = &memory[doubles];
  expect_no_copy("alltoall", [&] {
    MPI_Alltoall(memory.data(), 1, types[1], result, rows, types[3], MPI_COMM_WORLD);
  });
  for (int i = 0; i < width * all_rows; ++i) {
    const int expected = (i % all_rows * stride) + (rank * width) + (i / all_rows);
    EXPECT(result[i] == expected);
  }
  for (MPI_Datatype& type : types) MPI_Type_free(&type);
}

void maxloc_allreduce(std::vector<double>& memory, int doubles) {
  struct Located {
    double value;
    int index, padding;
  };
  const int count = doubles / 2;
  auto* pairs = reinterpret_cast<Located*>(memory.data());
  const int rank = rank_in();
  const int ranks = size_of();
  for (int i = 0; i < 2 * count; ++i) pairs[i] = {i % ranks == rank ? 1.0 : 0.0, rank, i};
  expect_no_copy("allreduce", [&] {
    MPI_Allreduce(pairs, pairs + count, count, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
  });
  for (int i = 0; i < count; ++i) {
    const Located& result = pairs[count + i];
    EXPECT(result.value == 1 && result.index == i % ranks && result.padding == count + i);
  }
}

}  // namespace

SCENARIO(long_gapped_calls) {
  const int doubles = number_option("mebibytes") << 17U;
  std::vector<double> memory(2 * std::size_t(doubles));
  strided_bcast(memory, doubles);
  transposing_alltoall(memory, doubles);
  maxloc_allreduce(memory, doubles);
}

SCENARIO(random_types) {
  const int rank = rank_in();
  const int ranks = size_of();
  for (int number = 0; number < number_option("cases"); ++number) {
    note(fmt::format("case {}", number));
    Random shared(number);
    Random own(number, rank);
    const Random signature(shared.next());
    const int depth = shared.between(1, 3);
    const RandomType sent(signature, own, depth);
    const RandomType received(signature, own, depth);
    const int count = 1 + (shared.pick({0, 0, 300, 6000, 100'000}) / sent.size());
    TypedBuffer send(sent, std::vector(ranks, count), false);
    TypedBuffer receive(received, std::vector(ranks, count), false);
    for (int peer = 0; peer < ranks; ++peer) {
      send.fill(peer, count, Random(number, rank, peer));
      receive.expect(peer, count, Random(number, peer, rank));
    }
    // The host packs some types at first.
    for (int call = 0; call < 3; ++call) {
      TypedBuffer result = receive;
      run_in_form(shared.pick(served_forms()), MPI_COMM_WORLD, PLAIN_FORMS(Alltoall, Ialltoall),
                  send.address(), count, sent.handle(), result.address(), count, received.handle());
      EXPECT(send.is_right() && result.is_right());
    }
  }
}
