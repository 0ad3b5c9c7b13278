// Says so if a job ends without UCG having started. No process of the job could, since it may be a
// script or a static program.
#pragma once

namespace ucg::run {

// Leaves a process behind that waits for this one, or for word from UCG. See mpi/watcher.h.
void start_watcher();

}  // namespace ucg::run
