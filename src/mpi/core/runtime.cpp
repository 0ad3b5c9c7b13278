#include "mpi/core/runtime.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"

namespace ucg::mpi::runtime {
namespace {

// Nothing here has a destructor, since programs call MPI from their own exit handlers.
Route* current_route = nullptr;
std::mutex starting;
std::atomic<ucg_context_h> engine = nullptr;
unsigned stops = 0;
bool threads = false;
bool attached = false;
bool exited = false;
pid_t owner = 0;

// The engine pokes the host, whose hook would call the engine again.
thread_local bool nested = false;

template <class Work>
void once_on_the_stack(const Work& work) {
  if (nested) return;
  nested = true;
  work();
  nested = false;
}

void poke_host(void* /*unused*/) {
  if (attached) once_on_the_stack(host::poke);
}

bool has_world() {
  int initialized = 0;
  int finalized = 0;
  PMPI_Initialized(&initialized);
  PMPI_Finalized(&finalized);
  return initialized && !finalized;
}

ucg_context_h start() {
  threads = route().has_threads();
  ucg_context_params_t params = {
      .field_mask = UCG_CONTEXT_PARAM_FIELD_FLAGS | UCG_CONTEXT_PARAM_FIELD_IDLE,
      .flags = threads ? uint64_t{UCG_CONTEXT_FLAG_THREADS} : 0,
      .idle = poke_host};
  auto [rank, ranks] = route().seat_without_world();
  if (has_world()) {
    check(PMPI_Comm_rank(MPI_COMM_WORLD, &rank));
    check(PMPI_Comm_size(MPI_COMM_WORLD, &ranks));
  }
  if (ranks > 0) params.field_mask |= UCG_CONTEXT_PARAM_FIELD_LAUNCHER;
  params.launcher_rank = rank;
  params.launcher_size = ranks;
  learn_datatypes();
  host::attach();
  attached = true;
  owner = getpid();
  ucg_context_h context = nullptr;
  if (ucg_context_create(&params, &context) != UCS_OK) abort_job();
  return context;
}

// For a program that never finalizes. One that leaves in mid-call must not wait for its peers, and
// a forked child must leave its parent's engine alone.
[[gnu::destructor]] void stop_at_exit() {
  if (engine.load() == nullptr || getpid() != owner || progress()) return;
  exited = true;
  needs_care = true;
  stop();
}

}  // namespace

void take_route(Route& route) { current_route = &route; }

Route& route() { return *current_route; }

ucg_context_h context() {
  if (ucg_context_h running = engine.load(std::memory_order_acquire)) return running;
  const std::lock_guard guard(starting);
  if (engine.load() == nullptr) engine.store(start());
  return engine.load();
}

unsigned generation() { return stops; }

bool is_single_threaded() { return engine.load() != nullptr && !threads; }

std::unique_lock<std::mutex> lock(std::mutex& mutex) {
  return is_single_threaded() ? std::unique_lock<std::mutex>() : std::unique_lock(mutex);
}

bool progress() noexcept {
  ucg_context_h running = engine.load(std::memory_order_acquire);
  bool busy = running != nullptr;
  if (busy) once_on_the_stack([&] { busy = ucg_context_progress(running) > 0; });
  return busy;
}

bool wait_a_little(unsigned round) {
  constexpr unsigned spins = 32;
  if (round > spins) std::this_thread::yield();
  if (round > 0) poke_host(nullptr);
  return ucg_context_progress(context()) > 0;
}

void drain() {
  if (engine.load() == nullptr) return;
  unsigned round = 0;
  while (wait_a_little(round)) ++round;
}

void leave_host() {
  if (!attached) return;
  drain();
  host::detach();
  attached = false;
}

void stop() {
  attached = false;
  if (ucg_context_h context = engine.exchange(nullptr)) {
    ucg_context_destroy(context);
    ++stops;
  }
}

bool has_exited() { return exited; }

void abort_job() {
  using namespace std::chrono_literals;
  std::fflush(nullptr);
  std::this_thread::sleep_for(100ms);  // A launcher drops the output that it has not yet read.
  nested = true;
  if (has_world()) PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

int hand_over(const char* collective, int ranks, uint64_t bytes, const char* why) noexcept {
  if (exited) return to_host;
  guarded([&] { ucg_context_record_host_call(context(), collective, ranks, bytes, why); });
  return to_host;
}

}  // namespace ucg::mpi::runtime
