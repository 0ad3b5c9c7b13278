#include "mpi/mca/attachment.hpp"

#include <cstdio>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "mpi/core/error.hpp"
#include "mpi/core/no_destructor.hpp"
#include "mpi/core/runtime.hpp"
#include "mpi/core/startup.hpp"
#include "mpi/mca/pml_allgather.hpp"
#include "mpi/watcher.h"
#include "util/hash.hpp"
#include "util/process_state.hpp"

using namespace ucg::mpi;
using ucg::hash_combine;

namespace {

class McaAdapter final : public Adapter {
 public:
  std::unique_ptr<Exchange> exchange(MPI_Comm comm) override {
    return std::make_unique<PmlAllgather>(comm);
  }

  // The only parent is the world. MPI_Group_translate_ranks would search it for each rank.
  std::vector<uint32_t> ranks_in(MPI_Group /*parent*/, MPI_Comm comm) const override {
    const int size = ucg_mca_processes(comm);
    std::vector<uint32_t> ranks(size);
    for (int rank = 0; rank < size; ++rank) ranks[rank] = ucg_mca_world_rank(comm, rank);
    return ranks;
  }

  bool has_envelope(MPI_Datatype type) const override { return ucg_mca_has_envelope(type); }

  bool has_threads() const override {
    int level = MPI_THREAD_SINGLE;
    check(PMPI_Query_thread(&level));
    return level == MPI_THREAD_MULTIPLE;
  }

  // MPI_Bcast, for one, returns at a count of 0, but not at five items of an empty type.
  bool skips_empty_calls() const override { return true; }

  void hold_type(MPI_Datatype type) override { ucg_mca_retain(type); }
  void hold_op(MPI_Op op) override { ucg_mca_retain(op); }
  void release_type(MPI_Datatype type) noexcept override { ucg_mca_release(type); }
  void release_op(MPI_Op op) noexcept override { ucg_mca_release(op); }
};

constinit McaAdapter adapter;
constinit NoDestructor<std::optional<startup::HiddenSettings>> hidden;
constinit NoDestructor<std::shared_ptr<const ParentGroup>> world;

// A context id is free again only when all members have freed its communicator. So they count alike
// how often they have had this id together, whatever their threads do.
std::mutex counting;
NoDestructor<std::unordered_map<uint64_t, uint64_t>> uses_of_id_and_members;

// The same for any order of the members. Nothing if one belongs to another job.
std::optional<uint64_t> hash_members(const ucg_mca_comm_t& comm) {
  uint64_t sum = 0;
  for (int rank = 0; rank < comm.size; ++rank) {
    const int world_rank = ucg_mca_world_rank(comm.handle, rank);
    if (world_rank == MPI_UNDEFINED) return std::nullopt;
    sum += hash_combine(0, world_rank);
  }
  return sum;
}

std::optional<uint64_t> draw_key(const ucg_mca_comm_t& comm) {
  static const std::optional<uint64_t> worlds = hash_members(comm);  // It is the first to be made.
  const std::optional<uint64_t> members = comm.has_worlds_ranks ? worlds : hash_members(comm);
  if (!members) return std::nullopt;
  const uint64_t both = hash_combine(*members, comm.context_id);
  const std::lock_guard guard(counting);
  return hash_combine(both, (*uses_of_id_and_members)[both]++);
}

// The constructor's last step runs inside the progress engine, so it cannot wait for the allgather.
// Freeing does, since the other job may be gone by MPI_Finalize.
void set_up_with_other_jobs(ucg_mca_attachment& attachment) {
  Communicator* comm = attachment.communicator();
  if (comm == nullptr) throw MpiError(MPI_ERR_NO_MEM);
  comm->join(Form::nonblocking);
  runtime::at_free(attachment.handle, comm, [](MPI_Comm, int, void* freed, void*) {
    return guarded([&] { static_cast<Communicator*>(freed)->wait_for_set_up(); });
  });
}

void leave_world() {
  runtime::end_job((*world)->group());
  is_serving = false;
  runtime::leave_host();
}

void or_abort(int code) {
  if (code == MPI_ERR_NO_MEM) ucg_mca_abort("no memory to start on a communicator");
  if (code != MPI_SUCCESS)
    ucg_mca_abort("a call to Open MPI failed as UCG started on a communicator");
}

}  // namespace

Communicator* ucg_mca_attachment::make_communicator() noexcept {
  guarded([&] {
    auto fresh = std::make_shared<Communicator>(handle);
    if (key) fresh->set_derivation({*world, *key, has_worlds_ranks});
    fresh->origin = ucg_mca_origin(handle);
    fresh->add_hints(hints);
    comm = std::move(fresh);
  });
  return comm.get();
}

bool ucg_mca_register(void* host_function) {
  try {
    bind_library(dlopen(ucg::path_of(host_function).c_str(), RTLD_LAZY | RTLD_NOLOAD));
    const std::string version = library_version();
    if (version.starts_with("Open MPI v") &&
        !version.starts_with("Open MPI v" UCG_COMPONENT_RELEASE "."))
      throw std::runtime_error(
          "the component was built for Open MPI " UCG_COMPONENT_RELEASE ", but this is " +
          version.substr(0, version.find(',')) + "; start the program with ucg_run");
    runtime::take_adapter(adapter);
    register_variables();
    return true;
  } catch (const std::exception& error) {
    ucg_stay_out(error.what(), ucg_launcher_rank() <= 0);
    return false;
  }
}

bool ucg_mca_before_init() {
  or_abort(guarded([] { hidden->emplace(); }));
  return !startup::is_turned_off();
}

void ucg_mca_after_init() { hidden->reset(); }

bool ucg_mca_admit() {
  bool serves = false;
  or_abort(guarded([&] { serves = startup::admit_world(); }));
  return serves;
}

void ucg_mca_name_rival(void* function, const char* collectives) {
  guarded([&] {
    const std::string path = ucg::path_of(function);
    if (path.find("monitoring") != std::string::npos) return;  // It passes the calls on.
    std::fprintf(
        stderr,
        "UCG: %s outranks UCG's component, and runs %s. Raise coll_ucg_priority to change that\n",
        path.substr(path.rfind('/') + 1).c_str(), collectives);
  });
}

void ucg_mca_start() {
  const ucg::ProcessStateGuard guard;
  or_abort(guarded([] {
    *world = std::make_shared<ParentGroup>(MPI_COMM_WORLD);
    runtime::at_finalize<leave_world>();
  }));
  ucg_mca_watch_waits(runtime::settings().sleeps);
  is_serving = true;
}

void ucg_mca_shut_down() {
  runtime::stop();
  world->reset();
  uses_of_id_and_members->clear();
}

void ucg_mca_write_report() { runtime::write_report(); }

void ucg_mca_abort(const char* why) {
  std::fprintf(stderr, "UCG: %s\n", why);
  runtime::abort_job();
}

// To stay out on one rank alone would leave the others waiting.
ucg_mca_attachment_h ucg_mca_attach(ucg_mca_comm_t comm) {
  std::unique_ptr<ucg_mca_attachment> attachment;
  or_abort(guarded([&] {
    attachment = std::make_unique<ucg_mca_attachment>(comm.handle, read_variables());
    attachment->key = draw_key(comm);
    attachment->has_worlds_ranks = comm.has_worlds_ranks;
    if (!attachment->key && !comm.is_inter && is_serving) set_up_with_other_jobs(*attachment);
  }));
  return attachment.release();
}

void ucg_mca_detach(ucg_mca_attachment_h attachment) {
  const std::unique_ptr<ucg_mca_attachment> owned(attachment);
}

void ucg_mca_take_hint(ucg_mca_attachment_h attachment, const char* key, const char* value) {
  guarded([&] {
    const std::optional<ucg_collective_t> collective = collective_of_key(key);
    if (!collective || attachment->hints[*collective] == value) return;
    attachment->hints[*collective] = value;
    if (attachment->comm) attachment->comm->add_hints({{*collective, value}});
  });
}
