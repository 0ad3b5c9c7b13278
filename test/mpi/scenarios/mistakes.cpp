// Programs that are wrong.

#include <algorithm>
#include <array>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

namespace {

int handled_errors = 0, handled_code = MPI_SUCCESS;
bool handled_on_world = false;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void count_error(MPI_Comm* comm, int* code, ...) {
  handled_code = *code;
  ++handled_errors;
  handled_on_world = *comm == MPI_COMM_WORLD;
}

// Prints the error's class, and which handler saw it how often.
void show(std::string_view mistake, int code) {
  int error_class = 0;
  // MPICH 5 returns success once a handler of the user's has run.
  MPI_Error_class(code != MPI_SUCCESS ? code : handled_code, &error_class);
  if (rank_in() == 0)
    fmt::print("{}: class {}, on {}, handled {}\n", mistake, error_class,
               handled_on_world ? "the world" : "its own communicator", handled_errors);
  handled_errors = 0;
  handled_code = MPI_SUCCESS;
}

}  // namespace

SCENARIO(invalid_arguments) {
  const Communicator comm = Communicator::duplicate();
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(count_error, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);  // where Open MPI sends errors about buffers
  MPI_Errhandler_free(&handler);

  std::array<double, 8> source{};
  std::array<double, 8> target{};
  const void* in = source.data();
  void* out = target.data();
  const std::vector<int> ones(size_of(), 1);
  const std::vector<int> negative(size_of(), -1);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &uncommitted);

#define SHOW(call) show(#call, call)
  SHOW(MPI_Bcast(out, -1, MPI_INT, 0, comm));
  SHOW(MPI_Bcast(out, 1, MPI_INT, size_of(), comm));
  SHOW(MPI_Bcast(out, 1, MPI_DATATYPE_NULL, 0, comm));
  SHOW(MPI_Bcast(out, 1, uncommitted, 0, comm));
  SHOW(MPI_Ibcast(out, 1, MPI_INT, -7, comm, &request));
  SHOW(MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, comm));
  SHOW(MPI_Allreduce(in, out, 1, MPI_DOUBLE, MPI_BAND, comm));
  SHOW(MPI_Allreduce(in, out, 1, MPI_INT, MPI_MINLOC, comm));
  SHOW(MPI_Allreduce(in, out, 1, MPI_C_FLOAT_COMPLEX, MPI_MAX, comm));
  SHOW(MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm));
  SHOW(MPI_Allreduce(out, out, 2, MPI_INT, MPI_SUM, comm));
  SHOW(MPI_Iallreduce(in, out, -1, MPI_INT, MPI_SUM, comm, &request));
  SHOW(MPI_Reduce(in, out, 1, MPI_INT, MPI_SUM, size_of(), comm));
  SHOW(MPI_Scan(in, out, 1, MPI_INT, MPI_OP_NULL, comm));
  SHOW(MPI_Gather(in, -1, MPI_INT, out, 1, MPI_INT, 0, comm));
  SHOW(MPI_Scatter(in, 1, MPI_INT, out, 1, MPI_DATATYPE_NULL, 0, comm));
  SHOW(MPI_Allgather(in, 1, MPI_INT, out, -1, MPI_INT, comm));
  SHOW(MPI_Alltoall(in, 1, MPI_DATATYPE_NULL, out, 1, MPI_INT, comm));
  SHOW(MPI_Alltoallv(in, negative.data(), ones.data(), MPI_INT, out, ones.data(), ones.data(),
                     MPI_INT, comm));
  SHOW(MPI_Reduce_scatter(in, out, negative.data(), MPI_INT, MPI_SUM, comm));
#undef SHOW

  MPI_Type_free(&uncommitted);
  check(comm, {.collective = Collective::allreduce});
}

// Each rank has only itself and its two neighbours to talk to, and names no type for the rest.
SCENARIO(no_type_for_empty_blocks) {
  const int ranks = size_of();
  std::vector<int> counts(ranks);
  std::vector<int> places(ranks);
  std::vector<MPI_Datatype> types(ranks, MPI_Datatype{});
  for (int peer = std::max(rank_in() - 1, 0); peer < std::min(rank_in() + 2, ranks); ++peer) {
    counts[peer] = 1;
    places[peer] = peer * static_cast<int>(sizeof(int));
    types[peer] = MPI_INT;
  }
  const std::vector<int> sent(ranks, rank_in());
  std::vector<int> received(ranks, -1);
  MPI_Alltoallw(sent.data(), counts.data(), places.data(), types.data(), received.data(),
                counts.data(), places.data(), types.data(), MPI_COMM_WORLD);
  for (int peer = 0; peer < ranks; ++peer) EXPECT(received[peer] == (counts[peer] > 0 ? peer : -1));
}

SCENARIO(one_buffer_for_both_sides) {
  constexpr int block = 1 << 19;
  std::vector<int> data(std::size_t{block} * size_of(), rank_in());
  MPI_Alltoall(data.data(), block, MPI_INT, data.data(), block, MPI_INT, MPI_COMM_WORLD);
  for (std::size_t at = 0; at < data.size(); ++at) EXPECT(data[at] == static_cast<int>(at / block));
}

// The last rank disagrees with the others about the option `in`.
SCENARIO(mismatch) {
  const auto differs = [](std::string_view what) {
    return option("in") == what && rank_in() == size_of() - 1;
  };
  check(MPI_COMM_WORLD, {.collective = Collective::allreduce});
  std::array<int, 8> from{};
  std::array<int, 8> into{};
  MPI_Reduce(from.data(), into.data(), differs("size") ? 5 : 3, MPI_INT,
             differs("op") ? MPI_MAX : MPI_SUM, differs("root") ? 1 : 0, MPI_COMM_WORLD);
}
