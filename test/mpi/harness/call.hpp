// The description of one collective call, and the way from it to MPI.
#pragma once

#include <functional>
#include <string>

#include "buffer.hpp"

enum class Collective {
  barrier,
  bcast,
  allreduce,
  reduce,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  gather,
  gatherv,
  scatter,
  scatterv,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  exscan,
};

struct Traits {
  // How many blocks a rank's buffer has.
  enum Blocks { none, one, each_rank, one_at_root, each_rank_at_root };

  Collective collective;
  std::string_view name;
  Blocks send, receive;
  bool rooted, reduces, counts_vary;

  bool has_private_counts() const {
    return counts_vary && !reduces && collective != Collective::allgatherv;
  }
};

std::span<const Traits> all_collectives();
const Traits& traits_of(Collective collective);

enum class Form { blocking, nonblocking, persistent };

// The forms that UCG serves under this MPI, as the options `blocking_only` and `no_hook` tell. A
// user's op and an intercommunicator need the host's progress hook.
std::span<const Form> served_forms(bool needs_hook = false);

struct Call {
  // All ranks agree on these.
  Collective collective;
  Form form = Form::blocking;
  int root = 0;  // in a Barrier, the rank that comes late
  bool in_place = false;
  MPI_Datatype element = MPI_INT;
  Op op = Op::sum;
  bool user_op = false;
  int count = 1;  // elements in a block
  // Replaces `count` in the collectives that take an array of counts.
  std::function<int(int from, int to)> counts;
  std::uint64_t seed = 0;

  // These are each rank's own affair. A reduction, like a Bcast, uses only `receive`.
  Storage send, receive;
  bool large_count = false;  // the _c form, if the MPI has it
  // Elements that it adds to each receive count that is an upper bound, unless that is 0.
  int slack = 0;
  bool may_fail = false;  // since some rank's counts are wrong
};

std::string describe(const Call& call);

// Makes the MPI call. `in_place` says whether this rank passes MPI_IN_PLACE.
int post(const Call& call, MPI_Comm comm, const Buffer& send, const Buffer& receive, MPI_Op op,
         bool in_place, MPI_Request* request);
