// The process's one engine context, from MPI_Init, or a session's first group, to the end of MPI.
#pragma once

#include <ucg/ucg.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "mpi/core/adapter.hpp"
#include "mpi/core/error.hpp"
#include "mpi/core/libucg.hpp"

namespace ucg::mpi::runtime {

// Comes before everything else.
void take_adapter(Adapter& adapter);
Adapter& adapter();

// Starts the engine if it is not running.
ucg_context_h context();

// Groups and requests die with their context. This number changes when they do.
unsigned generation();

// For a session that raises the thread level while the engine runs.
void allow_threads();

bool has_threads();

// Locks `mutex` only if the program may call from several threads.
std::unique_lock<std::mutex> lock(std::mutex& mutex);

// For the host's progress hook. Returns whether the engine may have work left.
bool progress() noexcept;

// Whether a request or a set-up has yet to end, or to be completed.
bool has_unfinished();

// As the settings say, once the engine runs. The first and the third are the same on all ranks.
struct Settings {
  bool has_progress_thread = false, sleeps = false, is_reproducible = false, records = false;
};
const Settings& settings();

// One round of a wait, counting from 0. Returns whether the engine has work left.
bool wait_a_little(unsigned round);

// Keeps the engine and the host moving. A long wait sleeps, as the hosts' own start and end do.
void wait_until(const std::function<bool()>& is_done);

// A barrier on the host, during which the engine serves its peers. Returns whether any rank
// has given `true`.
bool barrier(MPI_Comm comm, bool flag = false);

// Finishes set-ups that still run in the background, while the host can carry them.
void drain();

// Has the host call `callback` with `value` when the communicator is freed.
void at_free(MPI_Comm comm, void* value, DeleteAttribute<MPI_Comm>* callback);

// Has MPI_Finalize begin with this, after whatever is asked of it later.
template <void (*work)()>
void at_finalize() {
  at_free(MPI_COMM_SELF, nullptr, [](MPI_Comm, int, void*, void*) { return guarded(work); });
}

// Drains, and never calls the host again.
void leave_host();
bool may_call_host();

// Frees the engine, which writes the report.
void stop();

// Ends the job, once someone has said why.
[[noreturn]] void abort_job();

// Leaves what there is of the report, for a job that is about to be ended.
void write_report();

// At the end of MPI_Finalize's callbacks, on all ranks: waits for them, and adds up their reports.
void end_job(ucg_group_h world);

// Runs a blocking call on the host, and times it for the report.
int run_on_host(int (*call)(void*), void* argument);
template <class Call>
int run_on_host(Call call) {
  return run_on_host([](void* it) { return (*static_cast<Call*>(it))(); }, &call);
}

// Counts in the report a call that the engine is not asked about. Returns to_host.
int hand_over(const char* collective, int ranks, uint64_t bytes, const char* why) noexcept;

}  // namespace ucg::mpi::runtime
