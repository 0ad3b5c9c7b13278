// The start and the end of MPI, in the world model and with Sessions.
#include <ucg/ucg.h>

#include <array>
#include <cstdio>
#include <memory>
#include <string_view>
#include <utility>

#include "mpi/core/error.hpp"
#include "mpi/core/runtime.hpp"
#include "mpi/preload/communicators.hpp"
#include "mpi/preload/holds.hpp"
#include "mpi/preload/interpose.hpp"
#include "mpi/preload/presence.hpp"
#include "util/process_state.hpp"

using namespace ucg::mpi;

namespace {

class PreloadAdapter final : public Adapter {
 public:
  bool has_threads() const override { return threads; }
  bool is_finalizing() const override { return finalizing; }
  MPI_Comm self() const override { return own_comm; }
  JobRank job_rank_without_world() const override { return job_rank; }

  // Packing nothing fails for a type that is invalid or not committed.
  bool accepts(MPI_Datatype type) const override {
    char nothing = 0;
    int position = 0;
    return PMPI_Pack(&nothing, 0, type, &nothing, 1, &position, own_comm) == MPI_SUCCESS;
  }

  void hold_type(MPI_Datatype type) override { holds::hold_type(type); }
  void hold_op(MPI_Op op) override { holds::hold_op(op); }
  void release_type(MPI_Datatype type) noexcept override { holds::release_type(type); }
  void release_op(MPI_Op op) noexcept override { holds::release_op(op); }

  JobRank job_rank;
  bool threads = false;
  bool finalizing = false;
  // Made at the start, since later the host might make us wait for another rank's MPI_Comm_idup.
  MPI_Comm own_comm = {};
};

constinit PreloadAdapter adapter;
std::recursive_mutex changing;
int users = 0;  // the world and the sessions
bool has_world = false;

// Before the host makes a UCP worker, or meets the other ranks.
void prepare() {
  ucg_claim_settings();
  guarded(presence::announce);
}

// Adds a user of MPI. The first one provides a communicator of this process alone.
template <class MakeSelf>
void enter(bool threads, const MakeSelf& make_self) {
  if (threads) runtime::allow_threads();
  adapter.threads |= threads;
  if (users++ > 0) return;
  runtime::take_adapter(adapter);
  make_self(&adapter.own_comm);
  check(PMPI_Comm_set_errhandler(adapter.own_comm, MPI_ERRORS_RETURN));
  communicators::open();
#ifdef OPEN_MPI
  register_variables();
#endif
}

// Removes a user, while the host still works.
void leave() {
  if (--users > 0) return;
  runtime::leave_host();
  communicators::close();
  check(UCG_HOST(PMPI_Comm_free)(&adapter.own_comm));
  adapter.threads = false;
}

// Unless all ranks are on UCG, one that is comes before one that is not.
void require_ucg_on_next_rank() {
  int rank = 0;
  int size = 0;
  check(PMPI_Comm_rank(MPI_COMM_WORLD, &rank));
  check(PMPI_Comm_size(MPI_COMM_WORLD, &size));
  const int next = (rank + 1) % size;
  if (next == rank || !presence::is_missing(next)) return;
  std::fprintf(stderr,
               "UCG: rank %d runs on UCG, but rank %d does not. Start all ranks with ucg_run\n",
               rank, next);
  runtime::abort_job();
}

void leave_world() {
  if (!std::exchange(has_world, false)) return;
  runtime::barrier(MPI_COMM_WORLD);
  leave();
}

void enter_world() {
  const std::lock_guard guard(changing);
  const ucg::ProcessStateGuard state;
  require_ucg_on_next_rank();
  int level = MPI_THREAD_SINGLE;
  check(PMPI_Query_thread(&level));
  enter(level == MPI_THREAD_MULTIPLE,
        [](MPI_Comm* self) { check(UCG_HOST(PMPI_Comm_dup)(MPI_COMM_SELF, self)); });
  has_world = true;
  const HintStrings hints = read_variables();
  // The first attributes are deleted last, so the user's callbacks still find UCG running.
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) communicators::find(comm)->add_hints(hints);
  runtime::at_finalize<leave_world>();
  communicators::find(MPI_COMM_WORLD)
      ->set_derivation({std::make_shared<ParentGroup>(MPI_COMM_WORLD), 0, true});
}

#if UCG_HOST_HAS_MPI_4

// The user's sessions may end in any order, so our communicator belongs to one of our own.
MPI_Session own_session = {};

void make_self_in_session(MPI_Info info, MPI_Comm* self) {
  MPI_Group group = MPI_GROUP_NULL;
  check(UCG_HOST(PMPI_Session_init)(info, MPI_ERRORS_RETURN, &own_session));
  check(PMPI_Group_from_session_pset(own_session, "mpi://SELF", &group));
  check(UCG_HOST(PMPI_Comm_create_from_group)(group, "ucg.self", MPI_INFO_NULL, MPI_ERRORS_RETURN,
                                              self));
  check(PMPI_Group_free(&group));
}

Adapter::JobRank job_rank_in_session() {
  MPI_Group everyone = MPI_GROUP_NULL;
  Adapter::JobRank job_rank{};
  check(PMPI_Group_from_session_pset(own_session, "mpi://WORLD", &everyone));
  check(PMPI_Group_rank(everyone, &job_rank.rank));
  check(PMPI_Group_size(everyone, &job_rank.ranks));
  check(PMPI_Group_free(&everyone));
  return job_rank;
}

bool allows_threads(MPI_Session session) {
  MPI_Info info = MPI_INFO_NULL;
  check(PMPI_Session_get_info(session, &info));
  std::array<char, MPI_MAX_INFO_VAL + 1> level = {};
  int found = 0;
  for (const char* key : {"thread_level", "mpi_thread_support_level"}) {
    if (!found) check(PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, level.data(), &found));
  }
  check(PMPI_Info_free(&info));
  return !found || std::string_view(level.data()) == "MPI_THREAD_MULTIPLE";
}

#endif

// After the host's closing barrier, when no peer needs this process any more.
void stop_if_last() {
  if (users > 0) return;
#if UCG_HOST_HAS_MPI_4
  if (own_session != MPI_Session{}) UCG_HOST(PMPI_Session_finalize)(&own_session);
  own_session = {};
#endif
  runtime::stop();
}

}  // namespace

UCG_INTERPOSE(Init, (int* argc, char*** argv), (argc, argv)) {
  prepare();
  const int code = UCG_HOST(PMPI_Init)(argc, argv);
  return code == MPI_SUCCESS ? guarded(enter_world) : code;
}

UCG_INTERPOSE(Init_thread, (int* argc, char*** argv, int required, int* provided),
              (argc, argv, required, provided)) {
  prepare();
  const int code = UCG_HOST(PMPI_Init_thread)(argc, argv, required, provided);
  return code == MPI_SUCCESS ? guarded(enter_world) : code;
}

UCG_INTERPOSE(Finalize, (), ()) {
  const std::lock_guard guard(changing);
  adapter.finalizing = users == 1;
  const int code = UCG_HOST(PMPI_Finalize)();
  adapter.finalizing = false;
  guarded(leave_world);  // MPICH 4.0 keeps MPI_COMM_SELF for as long as there is a session.
  stop_if_last();
  return code;
}

#if UCG_HOST_HAS_MPI_4

UCG_INTERPOSE(Session_init, (MPI_Info info, MPI_Errhandler handler, MPI_Session* session),
              (info, handler, session)) {
  const std::lock_guard guard(changing);
  prepare();
  if (const int code = UCG_HOST(PMPI_Session_init)(info, handler, session)) return code;
  return guarded([&] {
    enter(allows_threads(*session), [&](MPI_Comm* self) {
      make_self_in_session(info, self);
      adapter.job_rank = job_rank_in_session();
    });
  });
}

UCG_INTERPOSE(Session_finalize, (MPI_Session * session), (session)) {
  const std::lock_guard guard(changing);
  const bool is_valid = users > 0 && session != nullptr && *session != MPI_SESSION_NULL;
  if (const int code = is_valid ? guarded(leave) : MPI_SUCCESS) return code;
  const int code = UCG_HOST(PMPI_Session_finalize)(session);
  stop_if_last();
  return code;
}

#endif
