// Threads that complete futures. UCG's own thread must not, since a future's callbacks may take the
// GIL, or wait for further collectives. Jobs run one after another, unless one holds the next up.
#pragma once

#include <functional>

namespace ucg_torch {

void run_on_callback_thread(std::function<void()> job);

// Until every job has ended.
void wait_for_callback_threads();

}  // namespace ucg_torch
