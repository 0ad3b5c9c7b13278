/* What the stub and the adapters know of each other. Each finds the other's symbols by name. */
#ifndef UCG_MPI_STUB_STUB_H
#define UCG_MPI_STUB_STUB_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The stub's. It changes with every call of dlsym, and so whenever a new library comes into use. */
extern unsigned ucg_stub_lookups;

/* An adapter's. Its version of MPI_<name> is ucg_mpi_<name>. */

/* Returns whether the adapter takes this MPI library's calls. If not, it has said why, or has
 * arranged for the component to take them. */
bool ucg_adapter_attach(void* library);
/* Before each PMIx_Commit, with the library that will run it. Not all adapters have it. */
void ucg_adapter_before_commit(void* pmix);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
