/* What the environment tells of the launcher that started this process. */
#ifndef UCG_MPI_LAUNCHER_H
#define UCG_MPI_LAUNCHER_H

#include <stdbool.h>
#include <stdlib.h>

/* The number in the first of these variables that is set, or -1. */
static inline long ucg_first_number(const char* const* names) {
  for (; *names != NULL; ++names) {
    const char* value = getenv(*names);
    if (value != NULL) return strtol(value, NULL, 10);
  }
  return -1;
}

/* -1 without a launcher. A batch script has SLURM_PROCID too, so that counts only in a step. */
static inline long ucg_launcher_rank(void) {
  const char* const names[] = {"OMPI_COMM_WORLD_RANK",
                               "PMI_RANK",
                               "PMIX_RANK",
                               "PALS_RANKID",
                               getenv("SLURM_STEP_NUM_TASKS") != NULL ? "SLURM_PROCID" : NULL,
                               NULL};
  return ucg_first_number(names);
}

/* 0 if the launcher does not tell. Slurm's is a list, whose first number will do. */
static inline unsigned ucg_ranks_on_node(void) {
  const char* const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE",
                               "SLURM_STEP_TASKS_PER_NODE", NULL};
  const long ranks = ucg_first_number(names);
  return ranks > 0 ? (unsigned)ranks : 0;
}

static inline bool ucg_launcher_is_openmpi(void) { return getenv("OMPI_COMM_WORLD_SIZE") != NULL; }
static inline bool ucg_launcher_is_hydra(void) { return getenv("MPI_LOCALNRANKS") != NULL; }

#endif
