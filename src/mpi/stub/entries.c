/* The stub's MPI functions. Each finds its target at its first call, and from then on is a jump. */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#include "mpi/abi/interposed.h"
#include "mpi/stub/objects.h"
#include "mpi/stub/routing.h"
#include "mpi/stub/stub.h"

/* In every ABI, a handle is passed as one word. */
typedef uintptr_t MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_Group, MPI_Info, MPI_Op, MPI_Request,
    MPI_Session;
typedef struct MPI_Status MPI_Status;
typedef intptr_t MPI_Aint;
typedef int64_t MPI_Count;

#pragma GCC visibility push(default)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ENTRY(symbol, parameters, arguments)                        \
  static int first_##symbol parameters;                             \
  static int(*_Atomic target_##symbol) parameters = first_##symbol; \
  static int first_##symbol parameters {                            \
    target_##symbol = ucg_route(#symbol);                           \
    return target_##symbol arguments;                               \
  }                                                                 \
  int symbol parameters { return target_##symbol arguments; }
/* NOLINTEND(bugprone-macro-parentheses) */

#define UCG_FUNCTION(name, parameters, arguments, ...) \
  ENTRY(MPI_##name, parameters, arguments) ENTRY(PMPI_##name, parameters, arguments)
UCG_INTERPOSED_FUNCTIONS

int PMIx_Commit(void) {
  int (*commit)(void) = ucg_hidden_symbol("PMIx_Commit");
  if (commit == NULL) return -1;
  __typeof__(ucg_adapter_before_commit)* before = ucg_adapter_symbol("ucg_adapter_before_commit");
  if (before != NULL) before(ucg_open_object(ucg_object_at((const void*)commit)));
  return commit();
}

/* Or AddressSanitizer would refuse to run a program, since the stub is loaded before it. */
const char* __asan_default_options(void) { return "verify_asan_link_order=0"; }

#pragma GCC visibility pop
