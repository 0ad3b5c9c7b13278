/* Starts UCG at the end of MPI_Init, and finds out which other processes do the same. */
#include <ompi/communicator/communicator.h>
#include <ompi/mca/hook/base/base.h>
#include <ompi/runtime/mpiruntime.h>
#include <opal/mca/pmix/pmix.h>
#include <stdio.h>
#include <string.h>

#include "mpi/mca/shim.h"

/* Ranks that differ in the priority would differ in who runs a call. */
static char key[] = "coll.ucg.priority";
static int own_priority;

static bool is_on_ucg(opal_process_name_t process) {
  int status = OPAL_ERR_NOT_FOUND;
  int priority = -1;
  int* into = &priority;
  OPAL_MODEX_RECV_VALUE(status, key, &process, &into, OPAL_INT);
  return status == OPAL_SUCCESS && priority == own_priority;
}

/* Open MPI gives each collective to the component with the highest priority. */
static void name_rival(void) {
  const mca_coll_base_comm_coll_t* chosen = MPI_COMM_WORLD->c_coll;
  void* rival = NULL;
  char lost[512] = "";
#define COMPARE(Name, name, signature, collective)             \
  if (chosen->coll_##name != ucg_mca_##name) {                 \
    if (rival == NULL) rival = chosen->coll_##name;            \
    strncat(lost, ", " #name, sizeof lost - strlen(lost) - 1); \
  }
  UCG_COLLECTIVES(COMPARE)
  if (rival != NULL) ucg_mca_name_rival(rival, lost + strlen(", "));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): Open MPI's signature */
static void after_init(int argc, char** argv, int requested, int* provided) {
  (void)argc;
  (void)argv;
  (void)requested;
  (void)provided;
  ucg_mca_after_init();
  if (own_priority < 0) return;
  /* Unless all ranks are on UCG, one that is comes before one that is not. */
  const int rank = ompi_comm_rank(MPI_COMM_WORLD);
  const int next = (rank + 1) % ompi_comm_size(MPI_COMM_WORLD);
  if (next != rank && !is_on_ucg(ompi_group_get_proc_name(MPI_COMM_WORLD->c_local_group, next))) {
    char why[256];
    snprintf(why, sizeof why,
             "rank %d runs on UCG, but rank %d does not, or with another coll_ucg_priority. "
             "Start all ranks with ucg_run and the same MCA variables",
             rank, next);
    ucg_mca_abort(why);
  }
  if (!ucg_mca_admit()) return;
  if (rank == 0) name_rival();
  ucg_mca_watch_constructors();
  ucg_mca_start();
}

static ompi_hook_base_component_t hook = {.hookm_mpi_init_bottom = after_init};

int ucg_mca_open_lifetime(int* priority) {
  if (ompi_mpi_state != OMPI_MPI_STATE_INIT_STARTED) return OMPI_SUCCESS;
  if (!ucg_mca_before_init()) *priority = -1;
  own_priority = *priority;
  int status = OPAL_SUCCESS;
  if (own_priority >= 0)
    OPAL_MODEX_SEND_VALUE(status, OPAL_PMIX_GLOBAL, key, &own_priority, OPAL_INT);
  return status == OPAL_SUCCESS ? ompi_hook_base_register_callbacks(&hook) : status;
}

int ucg_mca_processes(MPI_Comm comm) { return ompi_comm_size(comm) + ompi_comm_remote_size(comm); }

int ucg_mca_world_rank(MPI_Comm comm, int rank) {
  const int local = ompi_comm_size(comm);
  const opal_process_name_t process =
      rank < local ? ompi_group_get_proc_name(comm->c_local_group, rank)
                   : ompi_group_get_proc_name(comm->c_remote_group, rank - local);
  return process.jobid == OPAL_PROC_MY_NAME.jobid ? (int)process.vpid : MPI_UNDEFINED;
}

/* Open MPI gives a new communicator a name that it hides from the user. */
const char* ucg_mca_origin(MPI_Comm comm) {
  static const char* const origins[][2] = {{" SPLIT_TYPE ", "MPI_Comm_split_type"},
                                           {" SPLIT ", "MPI_Comm_split"},
                                           {" DUP ", "MPI_Comm_dup"},
                                           {" CREATE ", "MPI_Comm_create"},
                                           {" GROUP ", "MPI_Comm_create_group"}};
  if (OMPI_COMM_IS_CART(comm))
    return strstr(comm->c_name, " SPLIT ") != NULL ? "MPI_Cart_sub" : "MPI_Cart_create";
  if (OMPI_COMM_IS_GRAPH(comm)) return "MPI_Graph_create";
  if (OMPI_COMM_IS_DIST_GRAPH(comm)) return "MPI_Dist_graph_create";
  for (size_t i = 0; i < sizeof origins / sizeof *origins; ++i)
    if (strstr(comm->c_name, origins[i][0]) != NULL) return origins[i][1];
  return NULL;
}

bool ucg_mca_is_all_on_ucg(MPI_Comm comm) {
  if (!OMPI_COMM_IS_DYNAMIC(comm)) return true;
  /* A job has made sure that its own ranks are alike. */
  opal_jobid_t known = OPAL_PROC_MY_NAME.jobid;
  for (int rank = 0; rank < ompi_comm_size(comm); ++rank) {
    const opal_process_name_t process = ompi_group_get_proc_name(comm->c_local_group, rank);
    if (process.jobid != known && !is_on_ucg(process)) return false;
    known = process.jobid;
  }
  return true;
}
