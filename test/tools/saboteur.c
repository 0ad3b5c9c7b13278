/* Preloaded into ucg_perf, it spoils results that ucg_perf must then report as wrong. */
#include <dlfcn.h>
#include <ucg/ucg.h>

/* UCG flips a bit of every result, and its barriers after the first wait for nobody. */
ucs_status_t ucg_collective_run(ucg_group_h group, const ucg_collective_params_t* params) {
  static int barriers;
  if (params->collective == UCG_BARRIER && barriers++ > 0) return UCS_OK;
  __typeof__(ucg_collective_run)* run = dlsym(RTLD_NEXT, "ucg_collective_run");
  const ucs_status_t status = run(group, params);
  if (params->collective != UCG_BARRIER && params->collective != UCG_SCAN && params->recv_buffer)
    *(unsigned char*)params->recv_buffer ^= 1U;
  return status;
}

/* For Scan it is the host instead, which does nothing. */
__attribute__((visibility("default"))) int MPI_Scan(void) { return 0; }
