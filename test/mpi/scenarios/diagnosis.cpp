// Jobs that are slow, stuck or cut short, for the report and the watchdog to explain.

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;
using namespace std::chrono_literals;

namespace {

void sum_on(MPI_Comm comm, Form form = Form::blocking) {
  check(comm, {.collective = allreduce, .form = form});
}

// Standard error goes to a file that all ranks share, so that one can wait for a verdict.
class Verdicts {
 public:
  Verdicts() {
    EXPECT(std::freopen("verdicts", "a", stderr) != nullptr);
    EXPECT(std::setvbuf(stderr, nullptr, _IONBF, 0) == 0);
    std::ofstream(fmt::format("pid.{}", rank_in())) << getpid();
  }

  // It lingers, so that a second verdict would show.
  static void await() {
    for (int tries = 0; std::filesystem::file_size("verdicts") == 0; ++tries) {
      EXPECT(tries < 6000);
      std::this_thread::sleep_for(10ms);
    }
    std::this_thread::sleep_for(1500ms);
  }
};

}  // namespace

SCENARIO(one_rank_is_late) {
  const auto form = static_cast<Form>(number_option("form"));
  const auto collective = option("collective") == "reduce" ? reduce : allreduce;
  for (int round = 0; round < 5; ++round) {
    Trial trial(MPI_COMM_WORLD, {.collective = collective, .form = form, .root = 1});
    if (rank_in() == number_option("late")) std::this_thread::sleep_for(200ms);
    trial.start();
    trial.finish();
  }
}

SCENARIO(calls_of_many_kinds) {
  const Communicator half = Communicator::split(rank_in() % 2);
  const Communicator copy = Communicator::duplicate();
  check(half, {.collective = allreduce, .element = MPI_DOUBLE, .op = Op::max, .count = 100}, 3);
  check(copy, {.collective = alltoallv, .count = 1000}, 2);
  check(copy, {.collective = bcast, .count = 6, .receive = {{Shape::strided, 3}}}, 9);
  check(copy, {.collective = scan, .form = Form::nonblocking, .count = 5});
  if (rank_in() % 2 == 1) check(half, {.collective = gather, .count = 7});
}

SCENARIO(many_sums) {
  const int count = has_option("ints") ? number_option("ints") : 1;
  const std::vector<int> ones(count, 1);
  for (int calls = number_option("calls"); calls > 0; --calls) {
    std::vector<int> sums(count);
    MPI_Allreduce(ones.data(), sums.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT(sums.back() == size_of());
  }
}

// Rank 5 holds up its half, which holds up the world. The option `first` leaves the half unused.
SCENARIO(rank_5_is_stuck) {
  const Verdicts verdicts;
  const Communicator half = Communicator::split(rank_in() % 2);
  MPI_Comm_set_name(half, "half");
  if (!has_option("first")) check(half, {.collective = bcast}, 2);
  if (rank_in() == 5) Verdicts::await();
  sum_on(half, static_cast<Form>(number_option("form")));
  sum_on(MPI_COMM_WORLD);
}

SCENARIO(rank_0_is_stopped) {
  const Verdicts verdicts;
  sum_on(MPI_COMM_WORLD);
  if (rank_in() == 0) {
    const pid_t stopped = getpid();
    if (fork() == 0) {
      Verdicts::await();
      kill(stopped, SIGCONT);
      _exit(0);
    }
    raise(SIGSTOP);
  }
  sum_on(MPI_COMM_WORLD);
}

// Each waits on a communicator with the next rank. The last rank only waits behind them.
SCENARIO(three_ranks_deadlock) {
  std::vector<Communicator> pairs;
  pairs.reserve(3);
  for (int first = 0; first < 3; ++first) {
    const bool is_member = rank_in() == first || rank_in() == (first + 1) % 3;
    pairs.push_back(Communicator::split(is_member ? 0 : MPI_UNDEFINED));
  }
  if (rank_in() < 3) sum_on(pairs.at(rank_in()));
  sum_on(MPI_COMM_WORLD);
}

SCENARIO(job_is_cut_short) {
  for (int round = 0; round < 3; ++round) sum_on(MPI_COMM_WORLD);
  if (rank_in() == 0 && option("by") == "abort") MPI_Abort(MPI_COMM_WORLD, 3);
  if (rank_in() == 0 && option("by") == "signal") raise(SIGTERM);
  if (rank_in() == 0) sum_on(MPI_COMM_WORLD);
  std::this_thread::sleep_for(60s);
}
