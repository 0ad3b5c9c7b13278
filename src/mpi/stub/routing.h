/* Where a call of an MPI function goes.
 *
 * It goes where it would have gone without the stub, through any profilers. Only where that would
 * be the MPI library itself does the adapter take its place. */
#ifndef UCG_MPI_STUB_ROUTING_H
#define UCG_MPI_STUB_ROUTING_H

/* The adapter's function, if `function` is the MPI library's and the adapter has one. Otherwise
 * `function`. The first such call loads the adapter. */
void* ucg_replace(void* function, const char* name);

/* The target of one of the stub's own symbols. Ends the process if there is none. */
void* ucg_route(const char* name);

/* Null if no adapter is in use, or if it lacks the symbol. */
void* ucg_adapter_symbol(const char* name);

#endif
