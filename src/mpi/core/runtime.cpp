#include "mpi/core/runtime.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "mpi/core/device.hpp"
#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/startup.hpp"
#include "mpi/launcher.h"
#include "util/process_state.hpp"

namespace ucg::mpi::runtime {
namespace {

// Nothing here has a destructor, since programs call MPI from their own exit handlers.
Adapter* current_adapter = nullptr;
std::mutex starting;
std::atomic<ucg_context_h> engine = nullptr;
unsigned stops = 0;
std::atomic<bool> threads = false;
bool attached = false;
pid_t owner = 0;
Settings engine_settings;

// The engine drives the host, whose hook would call the engine again.
thread_local bool nested = false;

template <class Work>
void once_on_the_stack(const Work& work) {
  if (nested) return;
  nested = true;
  work();
  nested = false;
}

void progress_host(void* /*unused*/) {
  if (attached) once_on_the_stack(host::progress);
}

bool has_world() {
  int initialized = 0;
  int finalized = 0;
  PMPI_Initialized(&initialized);
  PMPI_Finalized(&finalized);
  return initialized && !finalized;
}

ucg_context_h start() {
  const ProcessStateGuard guard;
  threads = adapter().has_threads();
  ucg_context_params_t params = {.field_mask = UCG_CONTEXT_PARAM_FIELD_FLAGS |
                                               UCG_CONTEXT_PARAM_FIELD_IDLE |
                                               UCG_CONTEXT_PARAM_FIELD_RANKS_ON_NODE,
                                 .flags = UCG_CONTEXT_FLAG_PROGRESS_THREAD,
                                 .idle = progress_host,
                                 .ranks_on_node = ucg_ranks_on_node()};
  if (threads) params.flags |= UCG_CONTEXT_FLAG_THREADS;
  if (startup::host_is_in_network()) params.flags |= UCG_CONTEXT_FLAG_IN_NETWORK_HOST;
  auto [rank, ranks] = adapter().job_rank_without_world();
  if (has_world()) {
    check(PMPI_Comm_rank(MPI_COMM_WORLD, &rank));
    check(PMPI_Comm_size(MPI_COMM_WORLD, &ranks));
  }
  if (ranks > 0) params.field_mask |= UCG_CONTEXT_PARAM_FIELD_LAUNCHER;
  params.launcher_rank = rank;
  params.launcher_size = ranks;
  engine_settings = {.has_progress_thread = libucg.setting("PROGRESS") == "auto",
                     .sleeps = libucg.setting("WAIT") == "sleep",
                     .is_reproducible = libucg.setting("REPRODUCIBLE") == "y",
                     .records = !(libucg.setting("REPORT") + libucg.setting("TRACE")).empty() ||
                                libucg.setting("COMPARE") == "y"};
  std::string library = library_version();
  library.resize(std::min(library.find(','), library.size()));
  std::ranges::replace(library, '\t', ' ');
  params.field_mask |= UCG_CONTEXT_PARAM_FIELD_LIBRARY;
  params.library = library.c_str();
  const std::vector<std::byte> rules = startup::take_rules();
  params.field_mask |= UCG_CONTEXT_PARAM_FIELD_RULES;
  params.rules = rules.data();
  params.rules_bytes = rules.size();
  learn_datatypes();
  host::attach();
  attached = true;
  owner = getpid();
  ucg_context_h context = nullptr;
  if (libucg.context_create(&params, &context) != UCS_OK) abort_job();
  device::start(context);
  return context;
}

// For a program that never finalizes. Other libraries' destructors may yet call collectives and
// finalize. A handler that is added now runs after them all.
[[gnu::destructor]] void write_report_last() {
  if (engine.load() != nullptr) on_exit([](int, void*) { write_report(); }, nullptr);
}

}  // namespace

void take_adapter(Adapter& adapter) { current_adapter = &adapter; }

Adapter& adapter() { return *current_adapter; }

ucg_context_h context() {
  if (ucg_context_h running = engine.load(std::memory_order_acquire)) return running;
  const std::lock_guard guard(starting);
  if (engine.load() == nullptr) engine.store(start());
  return engine.load();
}

unsigned generation() { return stops; }

void allow_threads() {
  const std::lock_guard guard(starting);
  ucg_context_h running = engine.load();
  if (running != nullptr && !threads.exchange(true)) libucg.context_allow_threads(running);
}

bool has_threads() { return threads.load(std::memory_order_relaxed); }

std::unique_lock<std::mutex> lock(std::mutex& mutex) {
  const bool is_single_threaded = engine.load() != nullptr && !threads;
  return is_single_threaded ? std::unique_lock<std::mutex>() : std::unique_lock(mutex);
}

bool progress() noexcept {
  ucg_context_h running = engine.load(std::memory_order_acquire);
  bool busy = running != nullptr;
  if (busy) once_on_the_stack([&] { busy = libucg.context_progress(running) > 0; });
  return busy;
}

bool has_unfinished() {
  ucg_context_h running = engine.load(std::memory_order_acquire);
  return running != nullptr && libucg.context_unfinished(running) > 0;
}

const Settings& settings() { return engine_settings; }

bool wait_a_little(unsigned round) {
  constexpr unsigned spins = 32;
  if (round > spins) std::this_thread::yield();
  if (round > 0) progress_host(nullptr);
  return libucg.context_progress(context()) > 0;
}

void wait_until(const std::function<bool()>& is_done) {
  using namespace std::chrono_literals;
  const auto sleep_from = std::chrono::steady_clock::now() + 100ms;
  for (unsigned round = 0; !is_done(); ++round) {
    wait_a_little(round);
    if (std::chrono::steady_clock::now() > sleep_from) std::this_thread::sleep_for(100us);
  }
}

bool barrier(MPI_Comm comm, bool flag) {
  int size = 0;
  check(PMPI_Comm_size(comm, &size));
  const char mine = flag ? 1 : 0;
  std::vector<char> all(size);
  const std::unique_ptr<Exchange> exchange = adapter().exchange(comm);
  ucs_status_t status = exchange->start(&mine, all.data(), sizeof mine);
  wait_until(
      [&] { return status != UCS_INPROGRESS || (status = exchange->test()) != UCS_INPROGRESS; });
  check(to_mpi(status));
  return std::ranges::count(all, 1) > 0;
}

void drain() {
  if (engine.load() == nullptr) return;
  unsigned round = 0;
  while (wait_a_little(round)) ++round;
}

void at_free(MPI_Comm comm, void* value, DeleteAttribute<MPI_Comm>* callback) {
  int keyval = MPI_KEYVAL_INVALID;
  check(PMPI_Comm_create_keyval(never_copy, callback, &keyval, nullptr));
  check(PMPI_Comm_set_attr(comm, keyval, value));
  check(PMPI_Comm_free_keyval(&keyval));
}

void leave_host() {
  if (!attached) return;
  drain();
  host::detach();
  attached = false;
}

bool may_call_host() { return attached; }

void stop() {
  attached = false;
  if (ucg_context_h context = engine.exchange(nullptr)) {
    const ProcessStateGuard guard;
    libucg.context_destroy(context);
    ++stops;
  }
}

// A forked child must leave its parent's report alone.
void write_report() {
  ucg_context_h running = engine.load();
  if (running != nullptr && getpid() == owner) libucg.context_write_report(running);
}

// The second barrier lets a peer finish whatever it still needs of this rank.
void end_job(ucg_group_h world) {
  if (!barrier(MPI_COMM_WORLD, engine_settings.records)) return;
  libucg.group_summarize(world);
  barrier(MPI_COMM_WORLD);
}

int run_on_host(int (*call)(void*), void* argument) {
  ucg_context_h running = engine_settings.records ? engine.load() : nullptr;
  return running != nullptr ? libucg.context_time_host_call(running, call, argument)
                            : call(argument);
}

void abort_job() {
  using namespace std::chrono_literals;
  write_report();
  std::fflush(nullptr);
  std::this_thread::sleep_for(100ms);  // A launcher drops the output that it has not yet read.
  nested = true;
  if (has_world()) PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

int hand_over(const char* collective, int ranks, uint64_t bytes, const char* why) noexcept {
  guarded([&] { libucg.context_record_host_call(context(), collective, ranks, bytes, why); });
  return to_host;
}

}  // namespace ucg::mpi::runtime
