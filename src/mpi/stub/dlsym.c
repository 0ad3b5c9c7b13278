/* Profilers and language bindings also find MPI's functions with dlsym. Where that would give the
 * MPI library's own, they get the adapter's. */
#include <dlfcn.h>
#include <stddef.h>

#include "mpi/stub/objects.h"
#include "mpi/stub/routing.h"
#include "mpi/stub/stub.h"
#include "mpi/stub/weak.h"

unsigned ucg_stub_lookups;

typedef struct {
  void* replacement; /* or null, and then the C library answers for `handle` */
  void* handle;
} answer_t;

static __attribute__((noinline)) answer_t look_up(void* handle, const char* name, void* caller) {
  void* found = handle == RTLD_NEXT ? ucg_symbol_after(ucg_object_at(caller), name)
                                    : ucg_real_dlsym()(handle, name);
  if (found == NULL) return (answer_t){NULL, handle};
  if (ucg_object_at(found) != ucg_stub_object()) {
    void* target = ucg_replace(found, name);
    return (answer_t){target != found ? target : NULL, handle};
  }
  /* The stub's symbol must not pass for an MPI where there is none. */
  if (ucg_hidden_symbol(name) != NULL) return (answer_t){NULL, handle};
  return (answer_t){NULL, ucg_open_object(ucg_object_at((const void*)dlvsym))};
}

__attribute__((visibility("default"))) void* dlsym(void* handle, const char* name) {
  __atomic_fetch_add(&ucg_stub_lookups, 1, __ATOMIC_RELAXED);
  /* This is how a program enters the library that it has just loaded. */
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT) ucg_clear_weak_references();
  if (ucg_is_mpi_name(name)) {
    const answer_t answer = look_up(handle, name, __builtin_return_address(0));
    if (answer.replacement != NULL) return answer.replacement;
    handle = answer.handle;
  }
  /* This must compile to a jump, since the C library goes by its caller's address. */
  return ucg_real_dlsym()(handle, name);
}
