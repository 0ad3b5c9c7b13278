/* UCG: collective operations on UCX.
 *
 * A process makes one context, and from it a group for each set of processes that work together.
 * As in UCX, a parameter struct's `field_mask` says which optional fields are set; the others are
 * never read. Failures are also explained on standard error, by one member of the group.
 */
#ifndef UCG_UCG_H
#define UCG_UCG_H

#include <stddef.h>
#include <stdint.h>
#include <ucg/types.h>
#include <ucs/memory/memory_type.h>
#include <ucs/type/status.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct ucg_context* ucg_context_h;
typedef struct ucg_group* ucg_group_h;
typedef struct ucg_request* ucg_request_h;
typedef struct ucg_datatype* ucg_datatype_h;

/* The choice for this call is `host`: no data has moved, and the caller's own library should run
 * it. Every member gets this status for the same call, and only from the call that posts it. */
#define UCG_ERR_HOST UCS_ERR_UNSUPPORTED

/* The library's version, such as "0.1.0". */
const char* ucg_version_string(void);

/* The collective's name in lower case, or NULL if there is no such collective. */
const char* ucg_collective_name(ucg_collective_t collective);

/* Tells UCX that the UCX_BUILTIN_ variables are in use. UCX warns of unused variables when the
 * process makes its first UCP worker, so call this first if other code may make one before UCG. */
void ucg_claim_settings(void);

/* Copies the value of the setting UCX_BUILTIN_<name> into `value`, which has room for `size` bytes,
 * in the spelling of ucg_info. A bad value reads as the default. Returns UCS_ERR_NO_ELEM if there
 * is no such setting, and UCS_ERR_BUFFER_TOO_SMALL if it does not fit. */
ucs_status_t ucg_read_setting(const char* name, char* value, size_t size);

/* ---- Contexts ---- */

enum ucg_context_params_field {
  UCG_CONTEXT_PARAM_FIELD_FLAGS = 1 << 0,
  UCG_CONTEXT_PARAM_FIELD_LAUNCHER = 1 << 1, /* launcher_rank, launcher_size */
  UCG_CONTEXT_PARAM_FIELD_IDLE = 1 << 2,     /* idle, idle_arg */
  UCG_CONTEXT_PARAM_FIELD_RANKS_ON_NODE = 1 << 3,
  UCG_CONTEXT_PARAM_FIELD_LIBRARY = 1 << 4,
  UCG_CONTEXT_PARAM_FIELD_RULES = 1 << 5 /* rules, rules_bytes */
};

enum ucg_context_flags {
  /* Threads may call at once. They must still agree on the order of calls on one group. */
  UCG_CONTEXT_FLAG_THREADS = 1 << 0,
  /* A call that depends on a member which has died, or on one whose own call has broken off, fails
   * instead of waiting, and leaves its buffers free. UCX_BUILTIN_TIMEOUT turns this on too. It
   * works among the processes that have it on, and costs a copy of what goes through the transport.
   */
  UCG_CONTEXT_FLAG_DETECT_FAILURES = 1 << 1,
  /* The caller's own library runs collectives in the network, as with SHARP. So `auto` chooses
   * `host` for a blocking Barrier, Bcast, Allreduce or Reduce between nodes, unless it has a user's
   * op. All processes must agree on this. */
  UCG_CONTEXT_FLAG_IN_NETWORK_HOST = 1 << 2,
  /* A thread of UCG's advances the requests that are left alone, unless UCX_BUILTIN_PROGRESS is
   * `caller`. It runs no callback, so set-up and a user's op still need calls from the program, and
   * a request completes in the next one. The program need not allow threads. */
  UCG_CONTEXT_FLAG_PROGRESS_THREAD = 1 << 3,
  /* As PROGRESS_THREAD and THREADS, and that thread also calls a request's `done`. It takes
   * over a request that has one at once. */
  UCG_CONTEXT_FLAG_DONE_ON_THREAD = 1 << 4,
  /* The caller has no library of its own, so `host` in a variable or a rule counts as `auto`. All
   * processes must agree on this. */
  UCG_CONTEXT_FLAG_NO_HOST = 1 << 5
};

/* UCG holds no lock while it runs a callback. A callback may call ucg_context_progress, but must
 * not wait for a collective. */
typedef struct {
  uint64_t field_mask;
  uint64_t flags;
  /* This process's place in the job, for UCX_BUILTIN_LAYOUT and UCX_BUILTIN_REPORT.
   * Default: its place in the first group of several members. */
  uint32_t launcher_rank;
  uint32_t launcher_size;
  /* Called now and then while UCG waits, so that the caller's own traffic keeps moving. */
  void (*idle)(void* arg);
  void* idle_arg;
  /* About how many of the job's processes run on this node. UCX chooses its transports by this and
   * by launcher_size. */
  uint32_t ranks_on_node;
  const char* library; /* the caller's own, for the report; copied */
  /* From ucg_rules_pack in another process. They take the place of the files, if this process names
   * the same ones. They need not outlast ucg_context_create. */
  const void* rules;
  size_t rules_bytes;
} ucg_context_params_t;

/* Reads and checks the rules that the settings name, so that a job's other processes need not.
 * Release `packed` with free. It is NULL if there are none. A fault in them is packed too. */
ucs_status_t ucg_rules_pack(void** packed, size_t* bytes);

/* Reads the settings. It is cheap: UCP starts at the earliest with a group of several members.
 * `params` may be NULL. A bad setting fails the set-up of groups, so that one member reports it. */
ucs_status_t ucg_context_create(const ucg_context_params_t* params, ucg_context_h* context);

/* Waits for what is still running, writes the report, and frees the context with all of its groups
 * and requests. */
void ucg_context_destroy(ucg_context_h context);

/* For a process that ends without destroying its context: writes the report, unless another thread
 * is in a call. It waits for nothing and does not call UCX, so it may run in an exit handler. */
void ucg_context_write_report(ucg_context_h context);

/* Turns UCG_CONTEXT_FLAG_THREADS on. No other thread may be in a call on the context meanwhile. */
void ucg_context_allow_threads(ucg_context_h context);

/* Advances every set-up and request without waiting, and returns how many are still unfinished.
 * With none it costs a few nanoseconds, and helps UCP to finish its own business with peers. */
unsigned ucg_context_progress(ucg_context_h context);

/* The same number, with no progress. */
unsigned ucg_context_unfinished(ucg_context_h context);

/* Gives a descriptor to poll, which belongs to the context. It is readable while
 * ucg_context_progress has work that the thread does not do, such as completing a request. Any call
 * on the context may complete one, so test a request before you wait for the descriptor. */
ucs_status_t ucg_context_get_efd(ucg_context_h context, int* descriptor);

/* UCG itself moves host memory only. The first call says whether UCX knows any other kind in this
 * process, and the second whether a buffer is of such a kind. Both start UCP. */
int ucg_context_has_device_memory(ucg_context_h context);
int ucg_context_is_device_memory(ucg_context_h context, const void* address, size_t bytes);

/* Counts in the report a call that the caller gave to its own library without asking UCG. */
void ucg_context_record_host_call(ucg_context_h context, const char* collective, uint32_t ranks,
                                  uint64_t bytes, const char* why);

/* Runs `call` and returns its result. Its time counts in the report for the latest blocking call
 * that this thread has left to the host. */
int ucg_context_time_host_call(ucg_context_h context, int (*call)(void* arg), void* arg);

/* ---- Groups ---- */

/* The caller's own allgather, with which members first find each other. UCG starts one inside
 * ucg_group_create, and unless a flag says otherwise, at most one more from a later call once the
 * first has finished. */
typedef struct {
  /* Begins to gather `bytes` from each member into `all`, in rank order. Returns UCS_OK if that is
   * already done, UCS_INPROGRESS or an error. */
  ucs_status_t (*start)(const void* mine, void* all, size_t bytes, void* arg);
  /* Polled after UCS_INPROGRESS, with the same results. May be NULL if `start` always finishes. */
  ucs_status_t (*test)(void* arg);
  void* arg;
} ucg_allgather_t;

enum ucg_group_params_field {
  UCG_GROUP_PARAM_FIELD_FLAGS = 1 << 0,
  UCG_GROUP_PARAM_FIELD_NAME = 1 << 1,
  UCG_GROUP_PARAM_FIELD_READY = 1 << 2,      /* ready, ready_arg */
  UCG_GROUP_PARAM_FIELD_ALGORITHMS = 1 << 3, /* algorithms, algorithm_count */
  UCG_GROUP_PARAM_FIELD_PARENT = 1 << 4,     /* parent, parent_ranks, key */
  UCG_GROUP_PARAM_FIELD_ORIGIN = 1 << 5
};

enum ucg_group_flags {
  /* Never start a second allgather: for callers that could not keep a later one apart from their
   * other traffic. The only one then carries 4 KiB a member. All members must agree on this. */
  UCG_GROUP_FLAG_SINGLE_ALLGATHER = 1 << 0,
  /* Set-up also connects to the members on this node, and in a small group to all. Otherwise the
   * first collective between two processes waits for both. All members must agree on this. */
  UCG_GROUP_FLAG_CONNECT = 1 << 1,
  /* Set-up may start up to five allgathers, one after another. A job that `ranks_on_node` shows to
   * be on one node then starts no UCP unless it must. All members must agree on this. */
  UCG_GROUP_FLAG_MORE_ALLGATHERS = 1 << 2
};

typedef struct {
  uint64_t field_mask;
  uint32_t rank;             /* required */
  uint32_t size;             /* required */
  ucg_allgather_t allgather; /* required if size > 1 and there is no parent */
  uint64_t flags;
  const char* name; /* for messages; copied */
  /* Called once when set-up ends, perhaps inside ucg_group_create and perhaps after
   * ucg_group_destroy. UCG has then finished with `allgather`. Members that differ in a setting, or
   * have a bad one, all get UCS_ERR_INVALID_PARAM, here and from every collective. */
  void (*ready)(ucs_status_t status, void* arg);
  void* ready_arg;
  /* The group's first choices, as for ucg_group_set_algorithm, indexed by ucg_collective_t and
   * NULL where there is none. If they differ between members, set-up or the first call fails. */
  const char* const* algorithms;
  size_t algorithm_count;
  /* A group whose set-up has succeeded, and that holds all members. Set-up then ends at once and
   * sends nothing. `parent_ranks` has each member's rank in it, or is NULL if the members are the
   * same. All give one `key`, and never the same again for this parent and these members. */
  ucg_group_h parent;
  const uint32_t* parent_ranks;
  uint64_t key;
  const char* origin; /* what made it, by which the report tells it from others with no name */
} ucg_group_params_t;

/* Starts set-up and does not wait for it. Collectives may be posted at once. */
ucs_status_t ucg_group_create(ucg_context_h context, const ucg_group_params_t* params,
                              ucg_group_h* group);

/* Never waits. Requests of the group stay usable until they are freed. */
void ucg_group_destroy(ucg_group_h group);

/* Fails the group, and never waits. Its requests and later calls end with UCS_ERR_CANCELED, on
 * other members as soon as one of them must wait. Their buffers are then free as after a timeout.
 */
void ucg_group_abort(ucg_group_h group);

/* Chooses the algorithm for the group's later calls, in the words of
 * UCX_BUILTIN_<COLLECTIVE>_ALGORITHM, which it outranks. "radix=4" or "segment=64K" may follow a
 * name. NULL withdraws the choice. All members do this between the same two calls. An unknown
 * algorithm gets a warning, counts as `auto`, and returns UCS_ERR_NO_ELEM. */
ucs_status_t ucg_group_set_algorithm(ucg_group_h group, ucg_collective_t collective,
                                     const char* algorithm);

/* A block of this member's buffer, and the member that it comes from or goes to. */
typedef struct {
  uint32_t rank;
  uint32_t block;
} ucg_edge_t;

/* Gives the group the graph that calls with UCG_COLLECTIVE_FLAG_NEIGHBORS follow, once. It sends
 * nothing, and copies the edges. Those between the same two members match in their order here. */
ucs_status_t ucg_group_set_neighbors(ucg_group_h group, const ucg_edge_t* incoming,
                                     size_t incoming_count, const ucg_edge_t* outgoing,
                                     size_t outgoing_count);

/* Waits for all members, and gives each the bitwise OR of their `flags`. It takes the place of a
 * blocking call, but follows no setting and is left out of the report. */
ucs_status_t ucg_group_agree(ucg_group_h group, uint64_t* flags);

/* For a group of the whole job, at its end: adds up the members' reports, and gathers their traces.
 * It takes the place of blocking calls, and sends nothing unless all members keep a report. */
ucs_status_t ucg_group_summarize(ucg_group_h group);

/* The name of what ran the group's latest blocking call, or NULL before the first. */
const char* ucg_group_last_algorithm(ucg_group_h group);

/* The name of the collective's algorithm number `index`, counting from 0, or NULL past the last.
 * If `id` is not NULL it gets the algorithm's numeric id, or 0 if it has none. */
const char* ucg_algorithm_name(ucg_collective_t collective, unsigned index, unsigned* id);

/* ---- Datatypes ---- */

/* `count` items, `stride` bytes apart, from `offset` on. An item is an instance of `inner`, or if
 * that is NULL, `bytes` side by side. */
typedef struct {
  ptrdiff_t offset;
  size_t count;
  ptrdiff_t stride;
  size_t bytes;
  ucg_datatype_h inner;
} ucg_run_t;

/* Describes a buffer with gaps, as a row of instances that lie `extent` bytes apart. The bytes of
 * each travel in the order of its runs, and there must be some. A datatype belongs to no context.
 */
ucs_status_t ucg_datatype_create(const ucg_run_t* runs, size_t run_count, ptrdiff_t extent,
                                 ucg_datatype_h* datatype);

/* No request may use it any more. Datatypes that were made from it stay usable. */
void ucg_datatype_destroy(ucg_datatype_h datatype);

/* ---- Memory ---- */

/* Gives memory that the node's other members reach in place, which saves a long message one copy.
 * It belongs to no context, and any thread may call. After UCS_ERR_NO_MEMORY, ordinary memory may
 * still be had. */
ucs_status_t ucg_mem_alloc(size_t bytes, void** address);

/* Returns UCS_ERR_NO_ELEM for memory from elsewhere, and leaves that alone. */
ucs_status_t ucg_mem_free(void* address);

/* ---- Collectives ---- */

typedef struct {
  /* right[i] = left[i] op right[i], for `count` whole elements. */
  void (*combine)(const void* left, void* right, size_t count, void* arg);
  void* arg;
  int commutative;
} ucg_user_op_t;

/* One block for each member, in elements from the start of a buffer. */
typedef struct {
  const size_t* counts;
  const ptrdiff_t* displacements; /* not read by Reduce_scatter */
} ucg_blocks_t;

enum ucg_collective_params_field {
  UCG_COLLECTIVE_PARAM_FIELD_FLAGS = 1 << 0,
  UCG_COLLECTIVE_PARAM_FIELD_DATA = 1 << 1, /* send_buffer, recv_buffer, count, type */
  UCG_COLLECTIVE_PARAM_FIELD_TYPE_SIZE = 1 << 2,
  UCG_COLLECTIVE_PARAM_FIELD_ROOT = 1 << 3,
  UCG_COLLECTIVE_PARAM_FIELD_OP = 1 << 4,
  UCG_COLLECTIVE_PARAM_FIELD_USER_OP = 1 << 5,
  UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS = 1 << 6,
  UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS = 1 << 7,
  UCG_COLLECTIVE_PARAM_FIELD_DONE = 1 << 8, /* done, done_arg */
  UCG_COLLECTIVE_PARAM_FIELD_RECEIVED = 1 << 9,
  UCG_COLLECTIVE_PARAM_FIELD_MEMORY_TYPE = 1 << 10,
  UCG_COLLECTIVE_PARAM_FIELD_DATATYPES = 1 << 11,       /* send_datatype, recv_datatype */
  UCG_COLLECTIVE_PARAM_FIELD_BLOCK_DATATYPES = 1 << 12, /* send_datatypes, recv_datatypes */
  UCG_COLLECTIVE_PARAM_FIELD_TIMEOUT = 1 << 13
};

enum ucg_collective_flags {
  /* As MPI_IN_PLACE. The input is taken from `recv_buffer`, and `send_buffer` and `send_blocks` are
   * not read. For Scatter(v) it is `recv_buffer` that is not read. Where there is a root, the flag
   * counts only there. */
  UCG_COLLECTIVE_FLAG_IN_PLACE = 1 << 0,
  /* For Allgather(v) and Alltoall(v, w): blocks travel along the group's edges. `recv_blocks` has
   * an entry for each block up to the last that an edge names, and in the Alltoalls so has
   * `send_blocks`. The Allgathers send `count`. A message may be shorter than its block, or empty.
   */
  UCG_COLLECTIVE_FLAG_NEIGHBORS = 1 << 1
};

/* What each collective reads:
 *
 *   Barrier                          nothing
 *   Bcast                            recv_buffer, count
 *   Allreduce, Reduce, Scan, Exscan  count
 *   Allgather, Alltoall, Gather, Scatter, Reduce_scatter_block
 *                                    count, which is that of one member's block
 *   Allgatherv, Reduce_scatter       recv_blocks
 *   Gatherv                          recv_blocks at the root, count elsewhere
 *   Scatterv                         send_blocks at the root, count elsewhere
 *   Alltoallv, Alltoallw             send_blocks, recv_blocks
 *
 * Members must agree on the number of bytes; in a reduction also on the type and the op. In
 * Gatherv, Scatterv, Alltoallv and Alltoallw, a message that is not empty may be shorter than its
 * receiver's count. The struct is copied, but buffers and arrays must last as long as the request
 * is used. */
typedef struct {
  uint64_t field_mask;
  ucg_collective_t collective; /* required */
  uint32_t root;               /* default 0 */
  uint64_t flags;
  const void* send_buffer;
  void* recv_buffer;
  size_t count;
  ucg_type_t type;
  ucg_op_t op;           /* required in a reduction */
  size_t type_size;      /* required with UCG_TYPE_OPAQUE */
  ucg_user_op_t user_op; /* required with UCG_OP_USER */
  ucg_blocks_t send_blocks;
  ucg_blocks_t recv_blocks;
  /* Called each time a non-blocking or persistent request finishes, perhaps inside the call that
   * starts it. It may free or restart the request. */
  void (*done)(ucs_status_t status, void* arg);
  void* done_arg;
  /* For Gatherv, Scatterv, Alltoallv and Alltoallw: an entry for each block of `recv_buffer`. The
   * entry of each block that UCG writes gets the number of bytes that it has written. */
  size_t* received;
  /* Of the buffers, and the same on all members. Default: host memory. A blocking call on other
   * memory goes to UCC. If UCC does not serve it, or it is not blocking, it gets UCG_ERR_HOST. */
  ucs_memory_type_t memory_type;
  /* How a buffer in host memory lies, or NULL if it has no gaps. Members may differ in this. Counts
   * are those of its packed form. A displacement leads to the first instance of its block. */
  ucg_datatype_h send_datatype;
  ucg_datatype_h recv_datatype;
  /* Either may be NULL, or else has one of those for each block that has a displacement. */
  const ucg_datatype_h* send_datatypes;
  const ucg_datatype_h* recv_datatypes;
  /* A run that has not ended so long after its start fails with UCS_ERR_TIMED_OUT, and so does its
   * group. 0 is never. Its buffers are then free only with UCG_CONTEXT_FLAG_DETECT_FAILURES, and
   * otherwise once every member has destroyed its context. */
  uint64_t timeout_ns;
} ucg_collective_params_t;

/* As in MPI, each of the three forms matches only its own kind on the other members, in the order
 * of these calls. A call counts even if its parameters are refused, and then also fails on the
 * members that depend on it. The group stays usable. */
typedef enum { UCG_FORM_BLOCKING, UCG_FORM_NON_BLOCKING, UCG_FORM_PERSISTENT } ucg_form_t;

/* Runs a collective to its end. */
ucs_status_t ucg_collective_run(ucg_group_h group, const ucg_collective_params_t* params);

/* Starts a collective and never waits for a peer. Only after UCS_OK is there a request, which is
 * stored before `done` can be called. */
ucs_status_t ucg_collective_start(ucg_group_h group, const ucg_collective_params_t* params,
                                  ucg_request_h* request);

/* Makes a persistent request without starting it. Members may start theirs in different orders.
 * After 16 million on one group, the result is UCG_ERR_HOST. */
ucs_status_t ucg_collective_init(ucg_group_h group, const ucg_collective_params_t* params,
                                 ucg_request_h* request);

/* Takes the place of one of the three calls above, on a member that cannot make it. Members that
 * depend on this one fail with `reason`. If all members skip the call, `reason` is UCS_OK, and
 * nothing is sent. Returns `reason`, or the group's failure. */
ucs_status_t ucg_collective_skip(ucg_group_h group, ucg_form_t form, ucs_status_t reason);

/* ---- Messages between two members ---- */

#define UCG_ANY_MEMBER UINT32_MAX

typedef struct {
  uint32_t sender;
  size_t bytes;
} ucg_message_info_t;

enum ucg_message_params_field {
  UCG_MESSAGE_PARAM_FIELD_DATATYPE = 1 << 0,
  UCG_MESSAGE_PARAM_FIELD_DONE = 1 << 1, /* done, done_arg */
  UCG_MESSAGE_PARAM_FIELD_INFO = 1 << 2,
  UCG_MESSAGE_PARAM_FIELD_TIMEOUT = 1 << 3
};

/* The first four fields after the mask are required. The others are as in a collective. */
typedef struct {
  uint64_t field_mask;
  uint32_t peer; /* another member; a receive may give UCG_ANY_MEMBER */
  uint64_t tag;
  void* buffer;
  size_t bytes;
  ucg_datatype_h datatype;
  void (*done)(ucs_status_t status, void* arg);
  void* done_arg;
  ucg_message_info_t* info; /* gets what a receive has received */
  uint64_t timeout_ns;
} ucg_message_params_t;

/* These start a request as ucg_collective_start does, but take no turn among the collectives.
 * Messages from one member to another with one tag match in order. A send may end only once its
 * receive has begun. A message that is too long is dropped, and its receive ends with
 * UCS_ERR_MESSAGE_TRUNCATED. */
ucs_status_t ucg_message_send(ucg_group_h group, const ucg_message_params_t* params,
                              ucg_request_h* request);
ucs_status_t ucg_message_recv(ucg_group_h group, const ucg_message_params_t* params,
                              ucg_request_h* request);

/* ---- Requests ---- */

/* Starts a persistent request that is not running. */
ucs_status_t ucg_request_start(ucg_request_h request);

/* Makes progress once, and returns UCS_INPROGRESS or the request's result. */
ucs_status_t ucg_request_test(ucg_request_h request);

/* Waits for the request and returns its result. */
ucs_status_t ucg_request_wait(ucg_request_h request);

/* The same, but returns UCS_INPROGRESS after about so long, and leaves the request running. */
ucs_status_t ucg_request_wait_for(ucg_request_h request, uint64_t nanoseconds);

/* Frees the request. One that is running first runs to its end, in the background. */
void ucg_request_free(ucg_request_h request);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
