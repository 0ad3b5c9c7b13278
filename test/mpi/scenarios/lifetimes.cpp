// Objects, threads and processes that come and go.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <latch>
#include <mutex>
#include <thread>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;

namespace {

void check_every_collective(MPI_Comm comm) {
  for (const Traits& traits : all_collectives())
    for (const Form form : served_forms())
      check(comm, {.collective = traits.collective, .form = form, .count = 3});
}

void work_as_a_thread(MPI_Comm comm, int thread, const Datatype& shared) {
  for (int round = 0; round < 10; ++round) {
    std::array values{thread, -1 - rank_in(), round + rank_in()};
    MPI_Bcast(values.data(), 1, shared.handle(), 1, comm);
    EXPECT((values == std::array{thread, -1 - rank_in(), round + 1}));
    for (const Form form : served_forms(round % 2 == 1))
      check(comm, {.collective = all_collectives()[(thread + round) % 17].collective,
                   .form = form,
                   .user_op = round % 2 == 1,
                   .count = round % 3 == 0 ? 20000 : 2,
                   .seed = std::uint64_t(thread)});
  }
}

int allreduce_on_delete(MPI_Comm /*self*/, int /*key*/, void* called, void* /*extra*/) {
  int sum = 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  *static_cast<bool*>(called) = sum == size_of();
  return MPI_SUCCESS;
}

int count_ranks_on_delete(MPI_Comm comm, int /*key*/, void* count, void* /*extra*/) {
  return MPI_Allreduce(MPI_IN_PLACE, count, 1, MPI_INT, MPI_SUM, comm);
}

}  // namespace

SCENARIO(free_while_pending) {
  for (const bool warm : {false, true})
    for (const std::string& algorithm : algorithms_of(allreduce)) {
      note(algorithm);
      Communicator comm = Communicator::duplicate();
      MPI_Comm_set_info(comm, Hint(allreduce, algorithm));
      if (warm) MPI_Barrier(comm);
      Trial trial(comm, {.collective = allreduce,
                         .form = Form::nonblocking,
                         .user_op = true,
                         .count = 3000,
                         .receive = {{Shape::strided, 3}}});
      // Rank 1 starts only when rank 0 has freed all, and has made objects that reuse the memory.
      if (rank_in() == 1) MPI_Recv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      trial.start();
      trial.free_datatypes_and_op();
      comm.free();
      const Datatype other_type(element_of(MPI_DOUBLE), {Shape::padded, 5});
      const Operation other_op(Op::max, true);
      if (rank_in() == 0) MPI_Send(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
      trial.finish();
    }
}

SCENARIO(free_waits_for_nobody) {
  std::array comms{Communicator::duplicate(), Communicator::duplicate()};
  for (const Communicator& comm : comms) check(comm, {.collective = allreduce});
  if (rank_in() != 0) await_flag("freed");
  comms.at(rank_in() % 2).free();
  comms.at(1 - rank_in() % 2).free();
  raise_flag("freed");
  check(Communicator::duplicate(), {.collective = allreduce});
}

SCENARIO(collective_inside_free) {
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_ranks_on_delete, &key, nullptr);
  for (const bool warm : {true, false}) {
    int count = 1;
    Communicator dying = Communicator::duplicate();
    MPI_Comm_set_attr(dying, key, &count);
    if (warm) MPI_Barrier(dying);
    dying.free();
    EXPECT(count == size_of());
    check(Communicator::split(rank_in() % 2), {.collective = allreduce});  // has the same handle
  }
  MPI_Comm_free_keyval(&key);
}

BARE_SCENARIO(threads) {
  constexpr int count = 8;
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  EXPECT(level == MPI_THREAD_MULTIPLE);
  {
    const Datatype shared(element_of(MPI_INT), {Shape::strided, 2});
    std::latch start(count);
    std::vector<std::jthread> workers;
    workers.reserve(count);
    for (int thread = 0; thread < count; ++thread)
      workers.emplace_back([&, thread, comm = Communicator::duplicate()] {
        start.arrive_and_wait();
        work_as_a_thread(comm, thread, shared);
      });
  }
  MPI_Finalize();
}

BARE_SCENARIO(thread_level) {
  int level = 0;
  const bool multiple = std::getenv("THREAD_MULTIPLE") != nullptr;
  MPI_Init_thread(nullptr, nullptr, multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  EXPECT(multiple == (level == MPI_THREAD_MULTIPLE));
  check_every_collective(MPI_COMM_WORLD);
  MPI_Finalize();
}

BARE_SCENARIO(collective_inside_finalize) {
  MPI_Init(nullptr, nullptr);
  bool called = false;
  int key = 0;
  // Set before any collective, so that it is deleted after any attribute of UCG's.
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, allreduce_on_delete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, &called);
  for (int i = 0; i < 3; ++i) {
    MPI_Comm never_freed = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &never_freed);
    check(never_freed, {.collective = bcast});
  }
  MPI_Finalize();
  EXPECT(called);
}

SCENARIO(finalize_before_a_late_receiver) {
  check(MPI_COMM_WORLD, {.collective = allreduce});
  if (rank_in() == size_of() - 1) std::this_thread::sleep_for(std::chrono::milliseconds(300));
  check(MPI_COMM_WORLD, {.collective = bcast, .count = 100}, 3);
}

SCENARIO(intercommunicator) {
  const int side = rank_in() % 2;
  const Communicator half = Communicator::split(side);
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &handle);
  const Communicator inter(handle);

  int value = rank_in();
  const int role = rank_in(half) == 0 ? MPI_ROOT : MPI_PROC_NULL;
  MPI_Bcast(&value, 1, MPI_INT, side == 0 ? role : 0, inter);
  EXPECT(value == (side == 0 ? rank_in() : 0));

  MPI_Intercomm_merge(inter, side, &handle);
  check_every_collective(Communicator(handle));
}

// The children run this too, and their world ranks repeat the parents'.
SCENARIO(spawn_and_merge) {
  check(MPI_COMM_WORLD, {.collective = allreduce});
  MPI_Comm inter = MPI_COMM_NULL;
  MPI_Comm_get_parent(&inter);
  const bool is_child = inter != MPI_COMM_NULL;
  if (!is_child) {
    // In a folder of their own, or their reports would replace the parents'.
    const std::filesystem::path folder = std::filesystem::absolute("children");
    std::filesystem::create_directory(folder);
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "wdir", folder.c_str());
    std::filesystem::path command = std::filesystem::read_symlink("/proc/self/exe");
    if (option("found_by") == "path") {
      MPI_Info_set(info, "path", command.parent_path().c_str());
      command = command.filename();
    } else if (option("found_by") == "wdir") {
      if (rank_in() == 0 && !exists(folder / "child")) create_symlink(command, folder / "child");
      command = "./child";
    }
    std::string scenario = "spawn_and_merge";
    std::array<char*, 2> arguments{scenario.data(), nullptr};
    MPI_Comm_spawn(command.c_str(), arguments.data(), 2, info, 0, MPI_COMM_WORLD, &inter,
                   MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
  }
  MPI_Comm merged = MPI_COMM_NULL;
  MPI_Intercomm_merge(inter, is_child, &merged);
  check_every_collective(Communicator(merged));
  MPI_Comm_disconnect(&inter);
}

#ifdef MPI_SESSION_NULL
static MPI_Session start_session(const char* thread_level) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "thread_level", thread_level);
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Info_free(&info);
  return session;
}

static MPI_Comm communicator_of(MPI_Session session, const char* process_set) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_from_session_pset(session, process_set, &group);
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Comm_create_from_group(group, "ucg.test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &handle);
  MPI_Group_free(&group);
  return handle;
}

// The hosts take no locks of their own here, so the threads' calls are of a kind that never waits.
// They all count in one row of the report, which loses calls unless UCG locks.
SCENARIO(session_raises_thread_level) {
  check(MPI_COMM_WORLD, {.collective = allreduce});
  MPI_Session session = start_session("MPI_THREAD_MULTIPLE");
  {
    const Communicator self(communicator_of(session, "mpi://SELF"));
    std::vector<Communicator> comms;
    comms.reserve(4);
    for (int thread = 0; thread < 4; ++thread)
      MPI_Barrier(comms.emplace_back(Communicator::duplicate(self)));
    std::mutex looking_up;
    std::latch start(std::ssize(comms));
    std::vector<std::jthread> workers;
    workers.reserve(comms.size());
    for (const MPI_Comm comm : comms)
      workers.emplace_back([&, comm] {
        {
          const std::lock_guard guard(looking_up);
          MPI_Barrier(comm);
        }
        start.arrive_and_wait();
        for (int round = 0, sum = 0; round < 100000; ++round) {
          MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, comm);
          EXPECT(sum == round);
        }
      });
  }
  MPI_Session_finalize(&session);
}

BARE_SCENARIO(session_around_the_world) {
  MPI_Session session = start_session("MPI_THREAD_SINGLE");
  MPI_Init(nullptr, nullptr);
  check(MPI_COMM_WORLD, {.collective = allreduce});
  {
    const Communicator comm(communicator_of(session, "mpi://WORLD"));
    MPI_Finalize();
    check(comm, {.collective = allreduce});
  }
  MPI_Session_finalize(&session);
  std::_Exit(EXIT_SUCCESS);  // The report is due by now, and not at exit.
}

BARE_SCENARIO(session_without_init) {
  MPI_Session session = start_session("MPI_THREAD_SINGLE");
  MPI_Comm handle = communicator_of(session, "mpi://WORLD");
  {
    const Communicator comm(handle);
    MPI_Comm_split(comm, rank_in(comm) % 2, 0, &handle);
    check(Communicator(handle), {.collective = allreduce});
    check_every_collective(comm);
    check(comm,
          {.collective = allreduce, .user_op = true, .count = 6, .receive = {{Shape::strided, 3}}});
  }
  MPI_Session_finalize(&session);
}
#endif

SCENARIO(child_process_exits) {
  const Call call{.collective = allreduce, .count = 100000};
  check(MPI_COMM_WORLD, call);
  const auto report = [] {
    std::ifstream file(fmt::format("report.{}.json", rank_in()));
    return std::string(std::istreambuf_iterator<char>(file), {});
  };
  const std::string so_far = report();
  const pid_t child = fork();
  if (child == 0) std::exit(EXIT_SUCCESS);  // unlike _exit, this runs every library's destructors
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  EXPECT(report() == so_far);
  check(MPI_COMM_WORLD, call);
  check(Communicator::duplicate(), call);
}
