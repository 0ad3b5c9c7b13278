// The job behind `ucg_info --doctor`: a plain MPI program. Rank 0 prints "probe NAME VALUE" lines.
#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "mpi/abi/mpi.hpp"
#include "tools/worker.h"

namespace {

void print(const char* name, const std::string& value) {
  std::printf("probe %s %s\n", name, value.c_str());
}

void describe_process() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  sched_getaffinity(0, sizeof cpus, &cpus);
  print("version", ucg::mpi::library_version());
  print("cpus", std::to_string(CPU_COUNT(&cpus)));
  print("component", ucg::loaded_library("mca_coll_ucg.so"));
  print("adapter", ucg::loaded_library("adapter_"));
  print("ucx", ucg::loaded_library("libucp.so"));
}

}  // namespace

int ucg_worker_main(void* mpi_library, int /*argc*/, char** /*argv*/) try {
  ucg::mpi::bind_library(mpi_library);
  PMPI_Init(nullptr, nullptr);
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Barrier(MPI_COMM_WORLD);
  MPI_Request request = MPI_REQUEST_NULL;
  int first = rank;
  PMPI_Ibcast(&first, 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
  PMPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 0) describe_process();
  PMPI_Finalize();
  return first;
} catch (const std::exception& error) {
  std::fprintf(stderr, "UCG: %s\n", error.what());
  return EXIT_FAILURE;
}
