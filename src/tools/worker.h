/* A tool's part that runs as a rank. It is loaded after the MPI library, and so gets that library's
 * UCX and not the system's. */
#ifndef UCG_TOOLS_WORKER_H
#define UCG_TOOLS_WORKER_H

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((visibility("default"))) int
    ucg_worker_main(void* mpi_library, int argc, char** argv);

#endif
