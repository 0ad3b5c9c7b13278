/* MPI's collectives and their arguments, from which all entry points are generated.
 *
 * A signature lists what comes before the communicator, as P(type, name, its field in MpiCall).
 * C is the type of a count, and D that of a displacement. */
#ifndef UCG_MPI_ABI_SIGNATURES_H
#define UCG_MPI_ABI_SIGNATURES_H

/* clang-format off */
#define UCG_SEND(P)         P(const void*, sendbuf, send.buffer)
#define UCG_RECV(P)         P(void*, recvbuf, recv.buffer)
#define UCG_COUNT(P, C, s)  P(C, s##count, s.count)
#define UCG_COUNTS(P, C, s) P(const C*, s##counts, s.counts)
#define UCG_DISPLS(P, D, s) P(const D*, s##displs, s.displacements)
#define UCG_TYPE(P, s)      P(MPI_Datatype, s##type, s.type)
#define UCG_TYPES(P, s)     P(const MPI_Datatype*, s##types, s.types)
#define UCG_OP(P)           P(MPI_Op, op, op)
#define UCG_ROOT(P)         P(int, root, root)

#define UCG_PLAIN(P, C, s)     UCG_COUNT(P, C, s) UCG_TYPE(P, s)
#define UCG_VARIED(P, C, D, s) UCG_COUNTS(P, C, s) UCG_DISPLS(P, D, s) UCG_TYPE(P, s)
#define UCG_MIXED(P, C, D, s)  UCG_COUNTS(P, C, s) UCG_DISPLS(P, D, s) UCG_TYPES(P, s)

#define UCG_AS_BARRIER(P, C, D)
#define UCG_AS_BCAST(P, C, D)      UCG_RECV(P) UCG_PLAIN(P, C, recv) UCG_ROOT(P)
#define UCG_AS_ALLREDUCE(P, C, D)  UCG_SEND(P) UCG_RECV(P) UCG_PLAIN(P, C, recv) UCG_OP(P)
#define UCG_AS_REDUCE(P, C, D)     UCG_AS_ALLREDUCE(P, C, D) UCG_ROOT(P)
#define UCG_AS_ALLGATHER(P, C, D)  UCG_SEND(P) UCG_PLAIN(P, C, send) UCG_RECV(P) UCG_PLAIN(P, C, recv)
#define UCG_AS_GATHER(P, C, D)     UCG_AS_ALLGATHER(P, C, D) UCG_ROOT(P)
#define UCG_AS_GATHERV(P, C, D)    UCG_AS_ALLGATHERV(P, C, D) UCG_ROOT(P)
#define UCG_AS_ALLGATHERV(P, C, D) \
  UCG_SEND(P) UCG_PLAIN(P, C, send) UCG_RECV(P) UCG_VARIED(P, C, D, recv)
#define UCG_AS_SCATTERV(P, C, D) \
  UCG_SEND(P) UCG_VARIED(P, C, D, send) UCG_RECV(P) UCG_PLAIN(P, C, recv) UCG_ROOT(P)
#define UCG_AS_ALLTOALLV(P, C, D) \
  UCG_SEND(P) UCG_VARIED(P, C, D, send) UCG_RECV(P) UCG_VARIED(P, C, D, recv)
#define UCG_AS_ALLTOALLW(P, C, D) \
  UCG_SEND(P) UCG_MIXED(P, C, D, send) UCG_RECV(P) UCG_MIXED(P, C, D, recv)
#define UCG_AS_REDUCE_SCATTER(P, C, D) \
  UCG_SEND(P) UCG_RECV(P) UCG_COUNTS(P, C, recv) UCG_TYPE(P, recv) UCG_OP(P)
#define UCG_AS_NEIGHBOR_ALLTOALLW(P, C, D) UCG_AS_ALLTOALLW(P, C, MPI_Aint)

/* X(Name, name, signature, ucg_collective_t) */
#define UCG_COLLECTIVES_WITH_COUNTS(X)                                             \
  X(Bcast,          bcast,          UCG_AS_BCAST,          UCG_BCAST)              \
  X(Allreduce,      allreduce,      UCG_AS_ALLREDUCE,      UCG_ALLREDUCE)          \
  X(Reduce,         reduce,         UCG_AS_REDUCE,         UCG_REDUCE)             \
  X(Allgather,      allgather,      UCG_AS_ALLGATHER,      UCG_ALLGATHER)          \
  X(Allgatherv,     allgatherv,     UCG_AS_ALLGATHERV,     UCG_ALLGATHERV)         \
  X(Alltoall,       alltoall,       UCG_AS_ALLGATHER,      UCG_ALLTOALL)           \
  X(Alltoallv,      alltoallv,      UCG_AS_ALLTOALLV,      UCG_ALLTOALLV)          \
  X(Alltoallw,      alltoallw,      UCG_AS_ALLTOALLW,      UCG_ALLTOALLW)          \
  X(Gather,         gather,         UCG_AS_GATHER,         UCG_GATHER)             \
  X(Gatherv,        gatherv,        UCG_AS_GATHERV,        UCG_GATHERV)            \
  X(Scatter,        scatter,        UCG_AS_GATHER,         UCG_SCATTER)            \
  X(Scatterv,       scatterv,       UCG_AS_SCATTERV,       UCG_SCATTERV)           \
  X(Scan,           scan,           UCG_AS_ALLREDUCE,      UCG_SCAN)               \
  X(Exscan,         exscan,         UCG_AS_ALLREDUCE,      UCG_EXSCAN)             \
  X(Reduce_scatter, reduce_scatter, UCG_AS_REDUCE_SCATTER, UCG_REDUCE_SCATTER)     \
  X(Reduce_scatter_block, reduce_scatter_block, UCG_AS_ALLREDUCE, UCG_REDUCE_SCATTER_BLOCK)

#define UCG_COLLECTIVES(X) \
  X(Barrier, barrier, UCG_AS_BARRIER, UCG_BARRIER) UCG_COLLECTIVES_WITH_COUNTS(X)

/* They are numbered after UCG's own, in the order of those that they resemble. */
#define UCG_NEIGHBOR_COLLECTIVES(X)                                                           \
  X(Neighbor_allgather,  neighbor_allgather,  UCG_AS_ALLGATHER,  UCG_COLLECTIVE_LAST + 0)     \
  X(Neighbor_allgatherv, neighbor_allgatherv, UCG_AS_ALLGATHERV, UCG_COLLECTIVE_LAST + 1)     \
  X(Neighbor_alltoall,   neighbor_alltoall,   UCG_AS_ALLGATHER,  UCG_COLLECTIVE_LAST + 2)     \
  X(Neighbor_alltoallv,  neighbor_alltoallv,  UCG_AS_ALLTOALLV,  UCG_COLLECTIVE_LAST + 3)     \
  X(Neighbor_alltoallw,  neighbor_alltoallw,  UCG_AS_NEIGHBOR_ALLTOALLW, UCG_COLLECTIVE_LAST + 4)
/* clang-format on */

#define UCG_ALL_COLLECTIVES_LAST (UCG_COLLECTIVE_LAST + 5)

/* Three choices of P: to declare the arguments, to pass them on, and to store them in `call`. */
#define UCG_DECLARE(type, name, field) type name,
#define UCG_PASS(type, name, field) name,
#define UCG_STORE(type, name, field) call.field = name;

/* In C++, a function that gives the MpiCall of an entry point's arguments. */
#define UCG_CALL(id, signature)          \
  [&]() __attribute__((always_inline)) { \
    MpiCall call = call_of(id);          \
    signature(UCG_STORE, , );            \
    return call;                         \
  }

#endif
