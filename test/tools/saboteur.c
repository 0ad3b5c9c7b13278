/* Preloaded into ucg_perf, it spoils results that ucg_perf must then report as wrong. */
#include <dlfcn.h>
#include <string.h>
#include <ucg/ucg.h>

static __typeof__(ucg_collective_run)* real_run;

/* UCG flips a bit of every result, and its barriers after the first wait for nobody. */
static ucs_status_t run_wrongly(ucg_group_h group, const ucg_collective_params_t* params) {
  static int barriers;
  if (params->collective == UCG_BARRIER && barriers++ > 0) return UCS_OK;
  const ucs_status_t status = real_run(group, params);
  if (params->collective != UCG_BARRIER && params->collective != UCG_SCAN && params->recv_buffer)
    *(unsigned char*)params->recv_buffer ^= 1U;
  return status;
}

/* For Scan it is the host instead, which does nothing. */
static int do_nothing(void) { return 0; }

/* ucg_perf looks both up in their own libraries. */
__attribute__((visibility("default"))) void* dlsym(void* handle, const char* name) {
  __typeof__(dlsym)* look_up = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  if (strcmp(name, "PMPI_Scan") == 0) return do_nothing;
  if (strcmp(name, "ucg_collective_run") != 0) return look_up(handle, name);
  real_run = look_up(handle, name);
  return run_wrongly;
}
