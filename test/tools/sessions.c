/* sessions NAME COUNT FOLDER: makes contexts one after another. Each enters the folder, and runs
 * one Barrier more than the last on a group of that name, with all traps on. */
#include <fenv.h>
#include <stdlib.h>
#include <ucg/ucg.h>
#include <unistd.h>

static void require(int holds) {
  if (!holds) exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  require(argc == 4);
  const ucg_group_params_t alone = {
      .field_mask = UCG_GROUP_PARAM_FIELD_NAME, .size = 1, .name = argv[1]};
  const ucg_collective_params_t barrier = {.collective = UCG_BARRIER};
  for (long session = 1; session <= strtol(argv[2], NULL, 10); ++session) {
    ucg_context_h context = NULL;
    ucg_group_h group = NULL;
    require(ucg_context_create(NULL, &context) == UCS_OK);
    require(chdir(argv[3]) == 0);
    require(ucg_group_create(context, &alone, &group) == UCS_OK);
    ucg_context_record_host_call(context, "bcast", 1, 0, argv[1]);
    require(ucg_group_set_algorithm(group, UCG_BCAST, argv[1]) != UCS_INPROGRESS);

    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    for (long call = 0; call < session; ++call)
      require(ucg_collective_run(group, &barrier) == UCS_OK);
    ucg_context_destroy(context);
    require(fetestexcept(FE_ALL_EXCEPT) == 0);
    fedisableexcept(FE_ALL_EXCEPT);
  }
  return EXIT_SUCCESS;
}
