// New communicators, and the collectives that the host runs for ends of its own.

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "harness/communicator.hpp"
#include "harness/errors_return.h"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;

namespace {

Communicator bridge_to_rank_0() {
  const bool is_alone = rank_in() == 0;
  MPI_Comm bridge = MPI_COMM_NULL;
  MPI_Intercomm_create(Communicator::split(is_alone ? 0 : 1), 0, MPI_COMM_WORLD, is_alone ? 1 : 0,
                       0, &bridge);
  return Communicator(bridge);
}

// Each makes a communicator with all of the ranks of `old`.
std::vector<std::function<void(MPI_Comm old, MPI_Comm* made)>> constructors() {
  const auto with_group = [](auto make) {
    return [make](MPI_Comm old, MPI_Comm* made) {
      MPI_Group group = MPI_GROUP_NULL;
      MPI_Group copy = MPI_GROUP_NULL;
      std::vector<int> ranks(size_of(old));
      std::iota(ranks.begin(), ranks.end(), 0);
      MPI_Comm_group(old, &group);
      MPI_Group_incl(group, size_of(old), ranks.data(), &copy);
      make(old, rank_in() == 0 ? group : copy, made);
      MPI_Group_free(&group);
      MPI_Group_free(&copy);
    };
  };
  return {
      MPI_Comm_dup,
      [](MPI_Comm old, MPI_Comm* made) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Comm_idup(old, made, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      },
      [](MPI_Comm old, MPI_Comm* made) { MPI_Comm_split(old, 0, -rank_in(old), made); },
      [](MPI_Comm old, MPI_Comm* made) {
        MPI_Comm_split_type(old, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, made);
      },
      with_group(MPI_Comm_create),
      with_group([](MPI_Comm old, MPI_Group group, MPI_Comm* made) {
        MPI_Comm_create_group(old, group, 0, made);
      }),
      [](MPI_Comm old, MPI_Comm* made) {
        const std::array sizes{size_of(old), 1};
        const std::array flags{1, 0};
        MPI_Comm grid = MPI_COMM_NULL;
        MPI_Cart_create(old, 2, sizes.data(), flags.data(), 1, &grid);
        MPI_Cart_sub(Communicator(grid), flags.data(), made);
      },
      [](MPI_Comm old, MPI_Comm* made) {
        const int self = rank_in(old);
        const int weight = 1;
        MPI_Dist_graph_create_adjacent(old, 1, &self, &weight, 1, &self, &weight, MPI_INFO_NULL, 0,
                                       made);
      },
      [](MPI_Comm /*old*/, MPI_Comm* made) { MPI_Intercomm_merge(bridge_to_rank_0(), 0, made); }};
}

// The others call only when the root has returned, and stay outside MPI until then.
void expect_eager_bcast(MPI_Comm comm) {
  static int round = 0;
  const std::string flag = fmt::format("returned.{}", ++round);
  int value = rank_in(comm) == 0 ? round : 0;
  if (rank_in(comm) != 0) await_flag(flag);
  MPI_Bcast(&value, 1, MPI_INT, 0, comm);
  raise_flag(flag);
  EXPECT(value == round);
}

}  // namespace

SCENARIO(first_bcast_waits_for_nobody) {
  expect_eager_bcast(MPI_COMM_WORLD);
  for (const auto& make : constructors()) {
    MPI_Comm handle = MPI_COMM_NULL;
    make(MPI_COMM_WORLD, &handle);
    const Communicator child(handle);
    expect_eager_bcast(child);
    make(child, &handle);
    expect_eager_bcast(Communicator(handle));
  }
}

// Their messages are under way at once, and are taken in opposite orders.
SCENARIO(communicators_of_the_same_ranks_stay_apart) {
  std::vector<Communicator> comms;
  for (int generation = 0; generation < 2; ++generation)
    for (const auto& make : constructors()) {
      MPI_Comm handle = MPI_COMM_NULL;
      make(generation == 0 ? MPI_COMM_WORLD : MPI_Comm{comms.front()}, &handle);
      comms.emplace_back(handle);
    }
  const int count = static_cast<int>(comms.size());
  for (int step = 0; step < count; ++step) {
    const int index = rank_in() == 0 ? step : count - 1 - step;
    int root = 0;
    MPI_Group world = MPI_GROUP_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Comm_group(comms[index], &group);
    MPI_Group_translate_ranks(world, 1, std::array{0}.data(), group, &root);
    MPI_Group_free(&world);
    MPI_Group_free(&group);
    int value = rank_in() == 0 ? index : -1;
    MPI_Bcast(&value, 1, MPI_INT, root, comms[index]);
    EXPECT(value == index);
  }
}

// Rank 0's MPI_Comm_idup starts its own collectives before the user's, and the others' after. The
// user's look just like them.
SCENARIO(idup_beside_the_users_calls) {
  for (const MPI_Op op : {MPI_MAX, MPI_MIN}) {
    std::array<MPI_Request, 2> requests{};
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, requests.data());
    for (int round = 0, done = 0; rank_in() == 0 && round < 100; ++round)
      MPI_Test(requests.data(), &done, MPI_STATUS_IGNORE);
    std::array values{-1, 1000 + rank_in()};
    MPI_Iallreduce(&values[1], values.data(), 1, MPI_INT, op, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    EXPECT(values[0] == 1000 + (op == MPI_MAX ? size_of() - 1 : 0));
    check(Communicator(copy), {.collective = bcast});
  }
}

SCENARIO(rooted_calls_on_an_intercommunicator) {
  const Communicator bridge = bridge_to_rank_0();
  const int root = rank_in() == 0 ? MPI_ROOT : 0;
  const std::vector<int> ones(size_of(), 1);
  std::vector<int> places(size_of());
  std::iota(places.begin(), places.end(), 0);
  std::vector<int> all(size_of() - 1, -1);
  int mine = -1;
  const auto expect_own_place = [&] {
    EXPECT(rank_in() == 0 || std::exchange(mine, -1) == rank_in(bridge));
  };
  MPI_Scatter(places.data(), 1, MPI_INT, &mine, 1, MPI_INT, root, bridge);
  expect_own_place();
  MPI_Scatterv(places.data(), ones.data(), places.data(), MPI_INT, &mine, 1, MPI_INT, root, bridge);
  expect_own_place();
  mine = rank_in(bridge);
  MPI_Gather(&mine, 1, MPI_INT, all.data(), 1, MPI_INT, root, bridge);
  EXPECT(rank_in() != 0 || std::ranges::equal(all, std::span(places).first(all.size())));
  int sum = 0;
  MPI_Reduce(ones.data(), &sum, 1, MPI_INT, MPI_SUM, root, bridge);
  EXPECT(rank_in() != 0 || sum == size_of() - 1);
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(bridge, &copy);
  MPI_Barrier(Communicator(copy));
  check(MPI_COMM_WORLD, {.collective = allreduce});
}

SCENARIO(files_and_windows) {
  constexpr int count = 1000;
  MPI_Datatype every_nth = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, 1, size_of(), MPI_INT, &every_nth);
  MPI_Type_commit(&every_nth);
  MPI_File file = MPI_FILE_NULL;
  EXPECT(MPI_File_open(MPI_COMM_WORLD, "numbers", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                       &file) == MPI_SUCCESS);
  MPI_File_set_view(file, MPI_Offset{sizeof(int)} * rank_in(), MPI_INT, every_nth, "native",
                    MPI_INFO_NULL);
  std::vector<int> written(count);
  std::vector<int> read(count);
  std::iota(written.begin(), written.end(), count * rank_in());
  MPI_File_write_at_all(file, 0, written.data(), count, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_File_read_at_all(file, 0, read.data(), count, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT(read == written);
  MPI_File_close(&file);
  MPI_Type_free(&every_nth);

  int* slot = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  constexpr int bytes = 64;  // MPICH 4.0 misplaces puts into smaller windows.
  MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&slot),
                   &window);
  const int mine = rank_in();
  MPI_Win_fence(0, window);
  MPI_Put(&mine, 1, MPI_INT, (mine + 1) % size_of(), 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  EXPECT(*slot == (mine + size_of() - 1) % size_of());
  MPI_Win_free(&window);
  check(MPI_COMM_WORLD, {.collective = allreduce});
}

// Rank 1 comes only after rank 0's call has run out of time. The world's handler would end the job.
SCENARIO(failed_request_uses_its_communicators_handler) {
  Communicator comm = Communicator::duplicate();
  MPI_Comm_set_errhandler(comm, errors_return());
  if (rank_in() == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(comm, &request);
    if (has_option("freed")) comm.free();
    EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    raise_flag("failed");
  }
  await_flag("failed");
}

// The child has no UCG, as a server at a port may not.
SCENARIO(merge_with_a_job_without_ucg) {
  MPI_Comm inter = MPI_COMM_NULL;
  MPI_Comm_get_parent(&inter);
  const bool is_child = inter != MPI_COMM_NULL;
  if (!is_child) {
    std::array<std::string, 3> words{"OMPI_MCA_coll=^ucg",
                                     std::filesystem::read_symlink("/proc/self/exe"),
                                     "merge_with_a_job_without_ucg"};
    std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
    MPI_Comm_spawn("/usr/bin/env", arguments.data(), 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter,
                   MPI_ERRCODES_IGNORE);
    check(MPI_COMM_WORLD, {.collective = bcast});
  }
  MPI_Comm merged = MPI_COMM_NULL;
  MPI_Intercomm_merge(inter, is_child, &merged);
  check(Communicator(merged), {.collective = allreduce});
  MPI_Comm_disconnect(&inter);
}
