/* What the stub and the adapters know of each other. Each finds the other's symbols by name. */
#ifndef UCG_MPI_STUB_STUB_H
#define UCG_MPI_STUB_STUB_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The stub's. It changes with every call of dlsym, and so whenever a new library comes into use. */
extern unsigned ucg_stub_lookups;

/* An adapter's. Its version of MPI_<name> is ucg_mpi_<name>. */

/* Which of an MPI library's calls the adapter takes. */
typedef enum {
  UCG_TAKES_NONE, /* it has said why */
  UCG_TAKES_FEW,  /* MPI_Alloc_mem, MPI_Free_mem and MPI_Abort, beside the component */
  UCG_TAKES_ALL
} ucg_takes_t;

ucg_takes_t ucg_adapter_attach(void* library);
/* Before each PMIx_Commit, with the library that will run it. Not all adapters have it. */
void ucg_adapter_before_commit(void* pmix);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
