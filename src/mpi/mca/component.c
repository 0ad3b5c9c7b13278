/* What Open MPI finds when it opens mca_coll_ucg.so. */
#include <ompi/mca/coll/coll.h>
#include <ompi/runtime/mpiruntime.h>

#include "mpi/mca/shim.h"

__attribute__((visibility("default"))) extern mca_coll_base_component_t mca_coll_ucg_component;

/* Above Open MPI's own components. */
static int priority = 90;

static int register_variables(void) {
  if (!ucg_mca_register(ompi_mpi_init)) return OMPI_ERR_NOT_AVAILABLE;
  mca_base_component_var_register(&mca_coll_ucg_component.collm_version, "priority",
                                  "Priority of the ucg coll component; below 0 turns it off",
                                  MCA_BASE_VAR_TYPE_INT, NULL, 0, 0, OPAL_INFO_LVL_3,
                                  MCA_BASE_VAR_SCOPE_READONLY, &priority);
  return OMPI_SUCCESS;
}

static int open_component(void) {
  const int status = ucg_mca_open_requests();
  return status == OMPI_SUCCESS ? ucg_mca_open_lifetime(&priority) : status;
}

static int close_component(void) {
  ucg_mca_shut_down();
  ucg_mca_close_requests();
  return OMPI_SUCCESS;
}

static int init_query(bool progress_threads, bool mpi_threads) {
  (void)progress_threads;
  (void)mpi_threads;
  return priority < 0 ? OMPI_ERR_NOT_AVAILABLE : OMPI_SUCCESS;
}

static mca_coll_base_module_t* comm_query(MPI_Comm comm, int* module_priority) {
  (void)comm;
  *module_priority = priority;
  return ucg_mca_new_module();
}

mca_coll_base_component_t mca_coll_ucg_component = {
    .collm_version = {MCA_COLL_BASE_VERSION_2_0_0, .mca_component_name = "ucg",
                      MCA_BASE_MAKE_VERSION(component, UCG_MAJOR, UCG_MINOR, UCG_PATCH),
                      .mca_open_component = open_component, .mca_close_component = close_component,
                      .mca_register_component_params = register_variables},
    .collm_init_query = init_query,
    .collm_comm_query = comm_query};
