// Unusual but legal buffers, counts and datatypes.

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <set>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;

namespace {

int uneven(int from, int to) { return 3 * ((2 * from + to) % 5); }

void protect(const Buffer& buffer, int protection) {
  if (buffer.blocks() > 0)
    EXPECT(mprotect(buffer.pages().data(), buffer.pages().size(), protection) == 0);
}

void check_with_read_only_input(MPI_Comm comm, const Call& call) {
  Trial trial(comm, call);
  const bool broadcasts = call.collective == bcast && rank_in(comm) == call.root;
  const Buffer& input = broadcasts ? trial.receive() : trial.send();
  trial.fill();
  protect(input, PROT_READ);
  trial.post();
  protect(input, PROT_READ | PROT_WRITE);
  trial.finish();
}

}  // namespace

SCENARIO(different_types_for_the_same_data) {
  constexpr int count = 300000;
  const std::array<Shape, 3> shapes{{{Shape::contiguous, count}, {}, {Shape::strided, 3}}};
  sweep({.collective = bcast, .count = count, .receive = {shapes.at(rank_in() % 3)}});
}

SCENARIO(one_rank_with_a_derived_type) {
  const Storage storage{rank_in() == 2 ? Shape{Shape::strided, 3} : Shape{}};
  for (const Collective collective : {gatherv, scatterv})
    sweep({.collective = collective, .counts = uneven, .send = storage, .receive = storage});
}

// A Trial passes null for every buffer, array and datatype that MPI says to ignore.
SCENARIO(ignored_arguments) {
  for (const Collective collective : {scatter, scatterv, gather, gatherv, reduce})
    for (const bool in_place : {false, true})
      sweep({.collective = collective, .in_place = in_place, .count = 5, .counts = uneven});
}

SCENARIO(in_place) {
  for (const Traits& traits : all_collectives())
    if (traits.send != Traits::none)
      sweep({.collective = traits.collective, .in_place = true, .count = 100, .counts = uneven});
}

SCENARIO(nothing_to_send) {
  const Datatype empty(element_of(MPI_INT), {Shape::contiguous, 0});
  everywhere(alltoallv, [&](MPI_Comm comm) {
    const std::vector<int> zeros(size_of(comm));
    const bool sends_empty_items = rank_in(comm) == 0;
    const std::vector<int> counts(size_of(comm), sends_empty_items ? 5 : 0);
    const int from = 1;
    int into = 2;
    MPI_Alltoallv(&from, counts.data(), zeros.data(), sends_empty_items ? empty.handle() : MPI_INT,
                  &into, zeros.data(), zeros.data(), MPI_INT, comm);
    EXPECT(into == 2);
    check(comm, {.collective = alltoallv,
                 .counts = [](int sender, int receiver) { return sender != 2 && receiver != 2; }});
  });
  everywhere(allreduce, [](MPI_Comm comm) {
    MPI_Allreduce(nullptr, nullptr, 0, MPI_INT, MPI_SUM, comm);
    check(comm, {.collective = allreduce});
  });
}

// Open MPI returns at once from a count of 0, so UCG sees these calls on rank 0 alone.
SCENARIO(empty_items_against_zero_counts) {
  const Datatype empty(element_of(MPI_INT), {Shape::contiguous, 0});
  const int count = rank_in() == 0 ? 5 : 0;
  const MPI_Datatype type = rank_in() == 0 ? empty.handle() : MPI_INT;
  const Communicator comm = Communicator::duplicate();
  const int from = 1;
  int into = 2;
  for (int round = 0; round < 300; ++round) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&into, count, type, 0, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(&into, count, type, 0, comm);
    MPI_Gather(&from, count, type, &into, count, type, 1, comm);
    MPI_Allgather(&from, count, type, &into, count, type, comm);
    MPI_Alltoall(&from, count, type, &into, count, type, comm);
    EXPECT(into == 2);
    for (const Form form : served_forms()) check(comm, {.collective = bcast, .form = form});
  }
}

SCENARIO(fewer_elements_than_ranks) {
  for (const Collective collective : {allreduce, reduce, bcast, scan})
    for (const int count : {1, 7, 9}) sweep({.collective = collective, .count = count});
}

SCENARIO(offsets_past_32_bits) {
  constexpr MPI_Aint extent = MPI_Aint{1} << 30;
  MPI_Datatype sparse = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, extent, &sparse);
  MPI_Type_commit(&sparse);
  void* memory = mmap(nullptr, size_of() * extent, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  EXPECT(memory != MAP_FAILED);

  int round = 0;
  for_each_algorithm(MPI_COMM_WORLD, allgather, [&] {
    const int mine = 100 * ++round + rank_in();
    MPI_Allgather(&mine, 1, MPI_INT, memory, 1, sparse, MPI_COMM_WORLD);
    for (int rank = 0; rank < size_of(); ++rank) {
      const int* block = static_cast<int*>(memory) + rank * (extent / sizeof(int));
      EXPECT(block[0] == 100 * round + rank && block[1] == 0);
    }
  });
  munmap(memory, size_of() * extent);
  MPI_Type_free(&sparse);
}

SCENARIO(odd_bounds) {
  for (const MPI_Aint shift : {1 << 20, -64})
    everywhere(allreduce, [&](MPI_Comm comm) {
      check(comm, {.collective = allreduce,
                   .in_place = true,
                   .user_op = true,
                   .count = 20,
                   .receive = {{Shape::shifted, 4, shift}}});
    });
  for (const Arrangement arrangement : {Arrangement::descending, Arrangement::negative})
    sweep({.collective = allgatherv, .counts = uneven, .receive = {.arrangement = arrangement}});
}

SCENARIO(absolute_addresses) {
  everywhere(bcast, [](MPI_Comm comm) {
    for (int root = 0; root < size_of(comm); ++root) {
      const int mine = rank_in(comm);
      std::array<int, 3> on_stack{-1, mine, -1};
      std::vector<int> on_heap{-2, mine + 10, mine + 20, -2};
      std::array<MPI_Aint, 2> addresses{};
      MPI_Get_address(&on_stack[1], addresses.data());
      MPI_Get_address(&on_heap[1], &addresses[1]);
      MPI_Datatype type = MPI_DATATYPE_NULL;
      MPI_Type_create_hindexed(2, std::array{1, 2}.data(), addresses.data(), MPI_INT, &type);
      MPI_Type_commit(&type);
      MPI_Bcast(MPI_BOTTOM, 1, type, root, comm);
      MPI_Type_free(&type);
      EXPECT((on_stack == std::array{-1, root, -1}));
      EXPECT((on_heap == std::vector{-2, root + 10, root + 20, -2}));
    }
  });
}

SCENARIO(read_only_input) {
  constexpr int eight_mebibytes = 1 << 20;
  for (const Collective collective : {allreduce, bcast})
    for_each_algorithm(MPI_COMM_WORLD, collective, [&] {
      check_with_read_only_input(
          MPI_COMM_WORLD,
          {.collective = collective, .root = 1, .element = MPI_INT64_T, .count = eight_mebibytes});
    });
  for (const Traits& traits : all_collectives())
    everywhere(traits.collective, [&](MPI_Comm comm) {
      check_with_read_only_input(comm, {.collective = traits.collective, .count = 3000});
    });
}

// Each new object differs from the last only in what a cached plan might have missed.
SCENARIO(reused_handles) {
  std::set<MPI_Datatype> types;
  std::set<MPI_Op> ops;
  std::set<MPI_Comm> comms;
  constexpr int rounds = 24;
  for (int round = 0; round < rounds; ++round) {
    const Communicator comm =
        Communicator::split(rank_in() % (1 + round % 3), round % 2 == 0 ? rank_in() : -rank_in());
    comms.insert(comm);
    check(comm, {.collective = allgather});

    const auto kind = std::array{Shape::contiguous, Shape::reversed, Shape::strided}.at(round % 3);
    for (const Op op : {Op::sum, Op::matrix_product}) {
      Trial trial(MPI_COMM_WORLD, {.collective = allreduce,
                                   .element = MPI_UINT32_T,
                                   .op = op,
                                   .user_op = true,
                                   .count = 12,
                                   .receive = {{kind, 4}}});
      trial.start();
      trial.finish();
      types.insert(trial.receive().arguments<PlainArguments>().type);
      ops.insert(trial.op());
    }
  }
  if (types.size() < rounds && ops.size() < rounds && comms.size() < rounds)
    fmt::print("handles were reused\n");
}
