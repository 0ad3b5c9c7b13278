// What belongs to the program: its signals, its floating-point state, its folder and its end.

#include <dlfcn.h>

#include <cfenv>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;

namespace {

void on_signal(int /*number*/) {}

void take_signals() {
  static std::vector<char> room(1 << 20);
  const stack_t stack{.ss_sp = room.data(), .ss_size = room.size()};
  EXPECT(sigaltstack(&stack, nullptr) == 0);
  struct sigaction action = {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGHUP, SIGINT, SIGTERM, SIGABRT})
    EXPECT(sigaction(number, &action, nullptr) == 0);
  std::fesetround(FE_UPWARD);
}

std::string library_of(void (*handler)(int)) {
  Dl_info where = {};
  if (dladdr(reinterpret_cast<void*>(handler), &where) == 0)
    return handler == SIG_IGN ? "ignored" : "default";
  return std::filesystem::canonical(where.dli_fname).filename();
}

void show_state(std::string_view when) {
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int number = 1; number < SIGSYS; ++number) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    const bool is_handled = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
    fmt::print("{}: signal {}: {} {} {}\n", when, number, library_of(action.sa_handler),
               is_handled ? action.sa_flags : 0, sigismember(&blocked, number));
  }
  stack_t stack = {};
  sigaltstack(nullptr, &stack);
  fmt::print("{}: stack {}, rounding {}, traps {}\n", when, stack.ss_size, std::fegetround(),
             fegetexcept());
}

}  // namespace

// Rank 0 shows the state, to be compared with a run on the host alone.
BARE_SCENARIO(process_state) {
  if (option("handlers") == "before") take_signals();
  MPI_Init(nullptr, nullptr);
  const bool shows = rank_in() == 0;
  if (shows) show_state("started");
  if (option("handlers") == "after") take_signals();
  check(MPI_COMM_WORLD, {.collective = allreduce, .count = 100000});
  if (shows) show_state("running");
  MPI_Finalize();
  if (shows) show_state("finalized");
}

SCENARIO(floating_point_traps) {
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  const Communicator part = Communicator::split(rank_in() == 0 ? 0 : 1);
  for (const MPI_Comm comm : {MPI_COMM_WORLD, MPI_Comm{part}})
    for (const int count : {1, 100000}) check(comm, {.collective = allreduce, .count = count});
}

SCENARIO(changes_folder) {
  const std::string folder = fmt::format("image{}", rank_in());
  std::filesystem::create_directory(folder);
  std::filesystem::current_path(folder);
  check(MPI_COMM_WORLD, {.collective = allreduce});
}

BARE_SCENARIO(never_finalizes) {
  MPI_Init(nullptr, nullptr);
  check(MPI_COMM_WORLD, {.collective = allreduce});
}

SCENARIO(no_collective) {}
