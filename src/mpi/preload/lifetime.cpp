// The start and the end of MPI, in the world model and with Sessions.
#include <ucg/ucg.h>

#include <array>
#include <cstdio>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "mpi/core/error.hpp"
#include "mpi/core/runtime.hpp"
#include "mpi/core/startup.hpp"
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
constinit NoDestructor<std::shared_ptr<const ParentGroup>> world;

bool stays_out = false;

template <class Start>
int start_host(const Start& start) {
  std::optional<startup::HiddenSettings> hidden;
  guarded([&] {
    if (users > 0) return;
    hidden.emplace();
    stays_out |= startup::is_turned_off();
    if (!stays_out) presence::announce();
  });
  return start();
}

void ignore_error(MPI_Comm* /*comm*/, int* /*code*/, ...) {}

// Intel MPI 2021.17 takes the standard ABI's MPI_ERRORS_RETURN for MPI_ERRORS_ABORT. MPICH 5
// returns success once any other handler has run.
void return_errors(MPI_Comm comm) {
  if (abi != Abi::standard || !library_version().starts_with("Intel")) {
    check(PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
    return;
  }
  MPI_Errhandler ignore{};
  check(PMPI_Comm_create_errhandler(ignore_error, &ignore));
  check(PMPI_Comm_set_errhandler(comm, ignore));
  check(PMPI_Errhandler_free(&ignore));
}

// Adds a user of MPI. The first one provides a communicator of this process alone.
template <class MakeSelf>
void enter(bool threads, const MakeSelf& make_self) {
  if (threads) runtime::allow_threads();
  adapter.threads |= threads;
  communicators::has_threads |= threads;
  if (users++ > 0) return;
  runtime::take_adapter(adapter);
  make_self(&adapter.own_comm);
  return_errors(adapter.own_comm);
  communicators::open();
  register_variables();
}

// Removes a user, while the host still works.
void leave() {
  if (--users > 0) return;
  runtime::leave_host();
  communicators::close();
  check(PMPI_Comm_free(&adapter.own_comm));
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
  if (const auto parent = std::exchange(*world, nullptr)) runtime::end_job(parent->group());
  leave();
}

void enter_world() {
  const std::lock_guard guard(changing);
  if (stays_out) return;
  const ucg::ProcessStateGuard state;
  require_ucg_on_next_rank();
  stays_out = !startup::admit_world();
  if (stays_out) return;
  int level = MPI_THREAD_SINGLE;
  check(PMPI_Query_thread(&level));
  enter(level == MPI_THREAD_MULTIPLE,
        [](MPI_Comm* self) { check(PMPI_Comm_dup(MPI_COMM_SELF, self)); });
  has_world = true;
  const HintStrings hints = read_variables();
  // The first attributes are deleted last, so the user's callbacks still find UCG running.
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) communicators::find(comm)->add_hints(hints);
  runtime::at_finalize<leave_world>();
  const auto parent = std::make_shared<ParentGroup>(MPI_COMM_WORLD);
  *world = parent;
  communicators::find(MPI_COMM_WORLD)->set_derivation({parent, 0, true});
}

// The user's sessions may end in any order, so our communicator belongs to one of our own.
MPI_Session own_session = {};

void make_self_in_session(MPI_Info info, MPI_Comm* self) {
  MPI_Group group = MPI_GROUP_NULL;
  check(PMPI_Session_init(info, MPI_ERRORS_RETURN, &own_session));
  check(PMPI_Group_from_session_pset(own_session, "mpi://SELF", &group));
  check(PMPI_Comm_create_from_group(group, "ucg.self", MPI_INFO_NULL, MPI_ERRORS_RETURN, self));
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

// After the host's closing barrier, when no peer needs this process any more.
void stop_if_last() {
  if (users > 0) return;
  if (own_session != MPI_Session{}) PMPI_Session_finalize(&own_session);
  own_session = {};
  runtime::stop();
}

}  // namespace

std::shared_ptr<const ParentGroup> ucg::mpi::world_group() { return *world; }

bool ucg::mpi::is_serving() { return users > 0; }

UCG_INTERPOSE(Init)(int* argc, char*** argv) {
  const int code = start_host([&] { return PMPI_Init(argc, argv); });
  return code == MPI_SUCCESS ? guarded(enter_world) : code;
}

UCG_INTERPOSE(Init_thread)(int* argc, char*** argv, int required, int* provided) {
  const int code = start_host([&] { return PMPI_Init_thread(argc, argv, required, provided); });
  return code == MPI_SUCCESS ? guarded(enter_world) : code;
}

UCG_INTERPOSE(Finalize)() {
  const std::lock_guard guard(changing);
  adapter.finalizing = users == 1;
  const int code = PMPI_Finalize();
  adapter.finalizing = false;
  guarded(leave_world);  // MPICH 4.0 keeps MPI_COMM_SELF for as long as there is a session.
  stop_if_last();
  return code;
}

UCG_INTERPOSE(Abort)(MPI_Comm comm, int code) {
  const ucg::Library component(
      is_beside_component
          ? dlopen(ucg::loaded_library("mca_coll_ucg.so").c_str(), RTLD_LAZY | RTLD_NOLOAD)
          : nullptr);
  auto* const of_component =
      component ? ucg::function_in<void()>(component.get(), "ucg_mca_write_report") : nullptr;
  of_component != nullptr ? of_component() : runtime::write_report();
  return PMPI_Abort(comm, code);
}

UCG_INTERPOSE(Session_init)(MPI_Info info, MPI_Errhandler handler, MPI_Session* session) {
  const std::lock_guard guard(changing);
  if (const int code = start_host([&] { return PMPI_Session_init(info, handler, session); }))
    return code;
  return guarded([&] {
    stays_out = stays_out || (users == 0 && !startup::admit_process());
    if (stays_out) return;
    enter(allows_threads(*session), [&](MPI_Comm* self) {
      make_self_in_session(info, self);
      adapter.job_rank = job_rank_in_session();
    });
  });
}

UCG_INTERPOSE(Session_finalize)(MPI_Session* session) {
  const std::lock_guard guard(changing);
  const bool is_valid = users > 0 && session != nullptr && *session != MPI_SESSION_NULL;
  if (const int code = is_valid ? guarded(leave) : MPI_SUCCESS) return code;
  const int code = PMPI_Session_finalize(session);
  stop_if_last();
  return code;
}
