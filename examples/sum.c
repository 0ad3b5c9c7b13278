/* UCG with no MPI: four processes add up their ranks, in each of the three forms of a call.
 *
 *   cc sum.c $(pkg-config --cflags --libs ucg) -o sum && ./sum
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucg/ucg.h>
#include <unistd.h>

enum { SIZE = 4 };

/* Our allgather is a board in memory that the processes inherit. Sockets or PMIx would do as well.
 */
static struct {
  pthread_barrier_t barrier;
  char notes[1 << 16];
}* board;
static uint32_t rank;

static ucs_status_t allgather(const void* mine, void* all, size_t bytes, void* arg) {
  (void)arg;
  if (bytes * SIZE > sizeof board->notes) return UCS_ERR_BUFFER_TOO_SMALL;
  memcpy(board->notes + rank * bytes, mine, bytes);
  pthread_barrier_wait(&board->barrier);
  memcpy(all, board->notes, bytes * SIZE);
  pthread_barrier_wait(&board->barrier);
  return UCS_OK;
}

static void check(ucs_status_t status) {
  if (status != UCS_OK) exit(EXIT_FAILURE); /* UCG has said why */
}

static void work(void) {
  ucg_context_h context = NULL;
  ucg_group_h group = NULL;
  const ucg_group_params_t members = {.rank = rank, .size = SIZE, .allgather.start = allgather};
  check(ucg_context_create(NULL, &context));
  check(ucg_group_create(context, &members, &group));

  double mine = rank;
  double sum = 0;
  const ucg_collective_params_t add = {
      .field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA | UCG_COLLECTIVE_PARAM_FIELD_OP,
      .collective = UCG_ALLREDUCE,
      .send_buffer = &mine,
      .recv_buffer = &sum,
      .count = 1,
      .type = UCG_TYPE_DOUBLE,
      .op = UCG_OP_SUM};
  check(ucg_collective_run(group, &add));
  printf("rank %u: blocking %g\n", rank, sum);

  ucg_request_h request = NULL;
  mine *= 10;
  check(ucg_collective_start(group, &add, &request));
  check(ucg_request_wait(request));
  ucg_request_free(request);
  printf("rank %u: non-blocking %g\n", rank, sum);

  check(ucg_collective_init(group, &add, &request));
  for (int turn = 0; turn < 2; turn++) {
    mine *= 10;
    check(ucg_request_start(request));
    check(ucg_request_wait(request));
    printf("rank %u: persistent %g\n", rank, sum);
  }
  ucg_request_free(request);

  ucg_group_destroy(group);
  ucg_context_destroy(context);
}

int main(void) {
  board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (board == MAP_FAILED) return EXIT_FAILURE;
  pthread_barrierattr_t shared;
  pthread_barrierattr_init(&shared);
  pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&board->barrier, &shared, SIZE);

  for (rank = 0; rank < SIZE; rank++) {
    if (fork() == 0) {
      work();
      return EXIT_SUCCESS;
    }
  }
  int failed = 0;
  for (int status = 0; wait(&status) > 0;) failed |= status;
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
