// Calls whose algorithm the report is then asked about.

#include <chrono>
#include <thread>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;

namespace {

// The report tells these apart by their size.
void allreduce_ints(MPI_Comm comm, int count) {
  check(comm, {.collective = allreduce, .count = count});
}

// A small and a large Allreduce on two communicators, which must share one message.
void allreduce_both_sizes(Call call) {
  for (int comms = 0; comms < 2; ++comms) {
    const Communicator comm = Communicator::duplicate();
    const int element_bytes = call.receive.shape.elements * 4;
    const int largest_small = (16384 - 1) / element_bytes;
    for (const int items : {largest_small, largest_small + 1}) {
      call.count = items * call.receive.shape.elements;
      check(comm, call);
    }
  }
}

void write_mca_variable(const char* name, const char* value) {
  int index = 0;
  int length = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  EXPECT(MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS);
  EXPECT(MPI_T_cvar_handle_alloc(index, nullptr, &handle, &length) == MPI_SUCCESS);
  EXPECT(MPI_T_cvar_write(handle, value) == MPI_SUCCESS);
  MPI_T_cvar_handle_free(&handle);
}

}  // namespace

SCENARIO(one_allreduce) { allreduce_ints(MPI_COMM_WORLD, 1); }

SCENARIO(small_and_large) {
  allreduce_both_sizes({.collective = allreduce});
  check(MPI_COMM_WORLD, {.collective = bcast});
  check(MPI_COMM_WORLD, {.collective = barrier});
}

SCENARIO(small_and_large_non_commutative) {
  allreduce_both_sizes(
      {.collective = allreduce, .element = MPI_UINT32_T, .op = Op::matrix_product});
}

SCENARIO(small_and_large_of_wide_elements) {
  allreduce_both_sizes({.collective = allreduce,
                        .user_op = true,
                        .receive = {{Shape::contiguous, number_option("ints")}}});
}

SCENARIO(info_hints) {
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, Hint(allreduce, "RING"), &handle);
  const Communicator at_birth(handle);
  allreduce_ints(at_birth, 101);

  const Communicator later = Communicator::duplicate();
  allreduce_ints(later, 102);
  MPI_Comm_set_info(later, Hint(allreduce, "2"));
  allreduce_ints(later, 103);
  MPI_Comm_set_info(later, Hint(allreduce, "host"));
  allreduce_ints(later, 104);

  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, Hint(allreduce, "7"), &handle);
  allreduce_ints(Communicator(handle), 105);
}

SCENARIO(unknown_hint) {
  MPI_Comm_set_info(MPI_COMM_WORLD, Hint(allreduce, "quickest"));
  allreduce_ints(MPI_COMM_WORLD, 1);
}

SCENARIO(mca_variable) {
  int level = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
  const Communicator before = Communicator::duplicate();
  write_mca_variable("coll_ucg_allreduce_algorithm", "ring");
  const Communicator after = Communicator::duplicate();
  allreduce_ints(before, 101);
  allreduce_ints(after, 102);
  MPI_T_finalize();
}

// The size tells the form in the report: 4 bytes more for each.
SCENARIO(allreduce_in_each_form) {
  int count = number_option("ints");
  for (const Form form : served_forms())
    check(MPI_COMM_WORLD, {.collective = allreduce, .form = form, .count = count++}, 2);
}

SCENARIO(allgather_of_each_count) {
  for (int count = 1; count <= number_option("ints"); ++count)
    check(MPI_COMM_WORLD, {.collective = allgather, .count = count});
}

// The last rank comes late to three Allreduces, and to no Bcast.
SCENARIO(late_rank) {
  const Communicator solver = Communicator::duplicate();
  MPI_Comm_set_name(solver, "the \"solver\"");
  for (int call = 0; call < 3; ++call) {
    if (rank_in() == size_of() - 1) std::this_thread::sleep_for(std::chrono::milliseconds(200));
    allreduce_ints(solver, 1);
  }
  for (const int count : {2, 3, 5000}) check(MPI_COMM_WORLD, {.collective = bcast, .count = count});
}

SCENARIO(sums_of_doubles) {
  for (const bool in_place : {false, true})
    for (const Form form : served_forms())
      for (const int count : {3, 100})
        check(MPI_COMM_WORLD,
              {.collective = allreduce,
               .form = form,
               .in_place = in_place,
               .element = MPI_DOUBLE,
               .count = count},
              5);
}

// Short blocks, then long ones, and then one long block among short ones.
SCENARIO(uneven_counts_of_changing_size) {
  for (const Collective collective :
       {Collective::alltoallv, Collective::gatherv, Collective::allgatherv}) {
    const auto uneven = [](int count) {
      return [count](int from, int to) { return count * (1 + ((from + to) % 2)); };
    };
    check(MPI_COMM_WORLD, {.collective = collective, .counts = uneven(1)}, 40);
    check(MPI_COMM_WORLD, {.collective = collective, .counts = uneven(4000)}, 80);
    const auto skewed = [](int from, int /*to*/) { return from == 1 ? 200'000 : 1; };
    check(MPI_COMM_WORLD, {.collective = collective, .counts = skewed});
  }
}

// The root makes its calls only after all others have returned from theirs.
SCENARIO(gatherv_waits_for_no_root) {
  const Call call{.collective = Collective::gatherv, .root = size_of() - 1};
  for (int round = 0; round < 20; ++round) {
    if (rank_in() == call.root)
      for (int rank = 0; rank < call.root; ++rank) await_flag(fmt::format("{}.{}", round, rank));
    check(MPI_COMM_WORLD, call);
    raise_flag(fmt::format("{}.{}", round, rank_in()));
    MPI_Barrier(MPI_COMM_WORLD);
  }
}
