// The process's one engine context, from the first collective to the end of MPI.
#pragma once

#include <ucg/ucg.h>

#include <atomic>
#include <cstdint>
#include <mutex>

#include "mpi/core/error.hpp"
#include "mpi/core/route.hpp"

namespace ucg::mpi::runtime {

// Set once a buffer might be device memory or the engine has exited. The warm path reads only this.
inline std::atomic<bool> needs_care = false;

// Comes before everything else.
void take_route(Route& route);
Route& route();

// Starts the engine if it is not running.
ucg_context_h context();

// Groups and requests die with their context. This number changes when they do.
unsigned generation();

// Whether the engine has started, and for one thread only.
bool is_single_threaded();

// Locks `mutex` only if the program may call from several threads.
std::unique_lock<std::mutex> lock(std::mutex& mutex);

// For the host's progress hook. Returns whether the engine may have work left.
bool progress() noexcept;

// One round of a wait, counting from 0. Returns whether the engine has work left.
bool wait_a_little(unsigned round);

// Finishes set-ups that still run in the background, while the host can carry them.
void drain();

// Has MPI_Finalize begin with this, after whatever is asked of it later.
template <void (*work)()>
void at_finalize() {
  const auto on_delete = [](MPI_Comm, int, void*, void*) { return guarded(work); };
  int keyval = MPI_KEYVAL_INVALID;
  check(PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &keyval, nullptr));
  check(PMPI_Comm_set_attr(MPI_COMM_SELF, keyval, nullptr));
  check(PMPI_Comm_free_keyval(&keyval));
}

// Drains, and never calls the host again.
void leave_host();

// Frees the engine, which writes the report.
void stop();

// Whether the process's exit has stopped the engine. Destructors may still call collectives.
bool has_exited();

// Ends the job, once someone has said why.
[[noreturn]] void abort_job();

// Counts in the report a call that the engine is not asked about. Returns to_host.
int hand_over(const char* collective, int ranks, uint64_t bytes, const char* why) noexcept;

}  // namespace ucg::mpi::runtime
