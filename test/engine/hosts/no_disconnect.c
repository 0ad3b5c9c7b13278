/* MPICH 4.0 often hangs in MPI_Finalize over TCP, with or without UCG: it waits to disconnect from
 * a peer that no longer answers. Destroying its worker closes the endpoints just as well. */
#include <stddef.h>

__attribute__((visibility("default"))) void* ucp_disconnect_nb(void* endpoint) {
  (void)endpoint;
  return NULL;
}
