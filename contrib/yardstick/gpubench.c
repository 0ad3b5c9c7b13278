/* Checks and times collectives in a process that uses CUDA, on device and on host buffers. It needs
 * a GPU-aware MPI for the long calls on the device, and prints "case bytes microseconds" lines.
 *
 *   mpicc -O2 gpubench.c -o gpubench && mpirun -n 2 ucg_run ./gpubench
 *
 * It loads the driver after MPI_Init, as a program with CUDA's static runtime does. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 4 << 20, ROUNDS = 5 }; /* floats in a buffer */
enum Call { ALLREDUCE, BCAST, ALLTOALL, CALLS };

static int rank, ranks;
static void* driver;
static float* staging;

/* Every function of the driver that is used here takes up to three words. */
static void cuda(const char* name, size_t a, size_t b, size_t c) {
  int (*function)(size_t, size_t, size_t) = dlsym(driver, name);
  if (function != NULL && function(a, b, c) == 0) return;
  fprintf(stderr, "%s failed\n", name);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void start_cuda(void) {
  void* context = NULL;
  int devices = 0;
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  cuda("cuInit", 0, 0, 0);
  cuda("cuDeviceGetCount", (size_t)&devices, 0, 0);
  cuda("cuDevicePrimaryCtxRetain", (size_t)&context, rank % (devices > 0 ? devices : 1), 0);
  cuda("cuCtxSetCurrent", (size_t)context, 0, 0);
}

static void copy(float* to, const float* from, int count) {
  cuda("cuMemcpy", (size_t)to, (size_t)from, count * sizeof(float));
  cuda("cuCtxSynchronize", 0, 0, 0);
}

static void call(enum Call which, float* in, float* out, int count) {
  const int block = count / ranks;
  if (which == ALLREDUCE) MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  if (which == BCAST) MPI_Bcast(rank == 0 ? in : out, count, MPI_FLOAT, 0, MPI_COMM_WORLD);
  if (which == ALLTOALL) MPI_Alltoall(in, block, MPI_FLOAT, out, block, MPI_FLOAT, MPI_COMM_WORLD);
}

static int input(int of_rank, int index) { return of_rank + index % 251; }

static int result(enum Call which, int index, int count) {
  const int block = count / ranks;
  if (which == ALLREDUCE) return ranks * input(0, index) + ranks * (ranks - 1) / 2;
  return which == BCAST ? input(0, index) : input(index / block, rank * block + index % block);
}

static bool is_right(enum Call which, float* in, float* out, int count) {
  for (int i = 0; i < count; ++i) staging[i] = -1;
  copy(out, staging, count);
  for (int i = 0; i < count; ++i) staging[i] = (float)input(rank, i);
  copy(in, staging, count);
  call(which, in, out, count);
  copy(staging, which == BCAST && rank == 0 ? in : out, count);
  for (int i = 0; i < count; ++i)
    if (staging[i] != (float)result(which, i, count)) return false;
  return true;
}

/* The slowest rank's time, in the best round. */
static double microseconds(enum Call which, float* in, float* out, int count) {
  const int calls = count < 100000 ? 50 : 5;
  double best = 1e9;
  for (int round = 0; round < ROUNDS; ++round) {
    MPI_Barrier(MPI_COMM_WORLD);
    double took = -MPI_Wtime();
    for (int i = 0; i < calls; ++i) call(which, in, out, count);
    took += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &took, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (took < best) best = took;
  }
  return 1e6 * best / calls;
}

static void measure(const char* place, float* in, float* out) {
  static const char* const names[] = {"allreduce", "bcast", "alltoall"};
  for (enum Call which = 0; which < CALLS; ++which) {
    for (int count = 16; count <= MOST; count *= 64) {
      if (!is_right(which, in, out, count)) {
        fprintf(stderr, "wrong result of %s on %s buffers\n", names[which], place);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
      }
      const double took = microseconds(which, in, out, count);
      if (rank == 0) printf("%s_%s %zu %.2f\n", place, names[which], count * sizeof(float), took);
    }
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  start_cuda();
  float* on_device = NULL;
  float* on_host = calloc(3 * (size_t)MOST, sizeof(float));
  staging = on_host + 2 * (size_t)MOST;
  cuda("cuMemAlloc_v2", (size_t)&on_device, 2 * sizeof(float) * MOST, 0);
  measure("host", on_host, on_host + MOST);
  measure("device", on_device, on_device + MOST);
  free(on_host);
  return MPI_Finalize();
}
