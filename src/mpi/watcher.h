/* How a rank tells the watcher, which ucg_run leaves beside rank 0, what has become of UCG. */
#ifndef UCG_MPI_WATCHER_H
#define UCG_MPI_WATCHER_H

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "mpi/launcher.h"

/* It holds the name of the watcher's socket, which is abstract. */
#define UCG_WATCHER_VARIABLE "UCG_RUN_WATCHER"
#define UCG_LONGEST_REASON 1024

static inline struct sockaddr_un ucg_watcher_address(const char* name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
  return address;
}

/* Gives the reason to print if the job ends without UCG. An empty one dismisses the watcher. */
static inline void ucg_tell_watcher(const char* reason) {
  const char* name = getenv(UCG_WATCHER_VARIABLE);
  if (name == NULL) return;
  const struct sockaddr_un address = ucg_watcher_address(name);
  const int watcher = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (watcher < 0) return;
  if (connect(watcher, (const struct sockaddr*)&address, sizeof address) == 0)
    send(watcher, reason, strlen(reason) + 1, MSG_NOSIGNAL);
  close(watcher);
}

/* UCG stays out of this job. One rank says so. */
static inline void ucg_stay_out(const char* reason, bool speaks) {
  if (speaks) fprintf(stderr, "UCG: the MPI library runs all collectives itself: %s\n", reason);
  ucg_tell_watcher("");
}

#endif
