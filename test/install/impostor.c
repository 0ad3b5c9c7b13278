/* Preloaded, it makes UCX or the MPI seem to be of the version that a variable gives. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC visibility push(default)

void ucp_get_version(unsigned* major, unsigned* minor, unsigned* release) {
  __typeof__(ucp_get_version)* real = dlsym(RTLD_NEXT, "ucp_get_version");
  real(major, minor, release);
  const char* other = getenv("IMPOSTOR_UCX_MINOR");
  if (other) *minor = (unsigned)strtoul(other, NULL, 10);
}

int PMPI_Get_library_version(char* banner, int* length) {
  const char* other = getenv("IMPOSTOR_MPI");
  *length = snprintf(banner, 64, "%s", other ? other : "A vendor's MPI");
  return 0;
}
