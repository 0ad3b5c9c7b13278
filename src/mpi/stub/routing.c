#include "mpi/stub/routing.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>

#include "mpi/stub/objects.h"
#include "mpi/stub/stub.h"
#include "mpi/stub/weak.h"
#include "mpi/watcher.h"

/* The adapter looks functions up while it attaches, and then gets the library's own. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static const struct link_map* host;
static void* adapter;
static ucg_takes_t takes;

/* Null for a profiler, or an MPI that UCG does not know. */
static const char* abi_of(const struct link_map* object) {
  if (ucg_own_symbol(object->l_name, "PMPI_Init") == NULL) return NULL;
  if (strstr(basename(object->l_name), "libmpi_abi") != NULL) return "standard";
  if (ucg_own_symbol(object->l_name, "ompi_mpi_comm_world") != NULL) return "openmpi";
  return ucg_own_symbol(object->l_name, "MPIR_Dup_fn") != NULL ? "mpich" : NULL;
}

static void load_adapter(const char* abi) {
  char folder[PATH_MAX] = "";
  char path[2 * PATH_MAX];
  if (realpath(ucg_stub_object()->l_name, folder) != NULL) *strrchr(folder, '/') = '\0';
  snprintf(path, sizeof path, "%s/ucg/adapter_%s.so", folder, abi);
  adapter = dlopen(path, RTLD_NOW);
  __typeof__(ucg_adapter_attach)* attach =
      adapter != NULL ? ucg_real_dlsym()(adapter, "ucg_adapter_attach") : NULL;
  if (attach != NULL)
    takes = attach(ucg_open_object(host));
  else
    ucg_stay_out(dlerror(), ucg_launcher_rank() <= 0);
}

void* ucg_adapter_symbol(const char* name) {
  const bool is_taken =
      takes == UCG_TAKES_ALL ||
      (takes == UCG_TAKES_FEW && (strstr(name, "_mem") != NULL || strstr(name, "_Abort") != NULL));
  return is_taken ? ucg_real_dlsym()(adapter, name) : NULL;
}

void* ucg_replace(void* function, const char* name) {
  const struct link_map* object = ucg_object_at(function);
  const int error = errno;
  pthread_mutex_lock(&lock);
  const char* abi = host == NULL && object != NULL ? abi_of(object) : NULL;
  if (abi != NULL) {
    host = object;
    load_adapter(abi);
  }
  char ours[128];
  snprintf(ours, sizeof ours, "ucg_mpi%s", strchr(name, '_'));
  void* replacement = object == host ? ucg_adapter_symbol(ours) : NULL;
  pthread_mutex_unlock(&lock);
  dlerror();
  errno = error;
  return replacement != NULL ? replacement : function;
}

void* ucg_route(const char* name) {
  ucg_clear_weak_references();
  void* hidden = ucg_hidden_symbol(name);
  if (hidden == NULL) {
    fprintf(stderr, "UCG: the program calls %s, which its MPI library lacks\n", name);
    _exit(127);
  }
  const struct link_map* object = ucg_object_at(hidden);
  ucg_open_object(object); /* The stub remembers the address. */
  void* target = ucg_replace(hidden, name);
  if (host == NULL) {
    char reason[UCG_LONGEST_REASON];
    snprintf(reason, sizeof reason,
             "%s went to %s, which is neither an MPI that UCG knows nor a tool that passes the "
             "call on in a way that UCG can see",
             name, object->l_name);
    ucg_tell_watcher(reason);
  }
  return target;
}
