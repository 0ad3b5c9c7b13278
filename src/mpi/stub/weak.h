/* Code that runs on several MPIs, such as mpi4py, tests a weak reference to learn whether a
 * function exists. The stub has them all, so the loader would always say yes. */
#ifndef UCG_MPI_STUB_WEAK_H
#define UCG_MPI_STUB_WEAK_H

/* Sets to null those that only the stub satisfies, in the objects loaded since the last call. */
void ucg_clear_weak_references(void);

#endif
