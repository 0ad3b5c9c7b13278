// MPICH and its kin, through their own ABI or the standard one.
#include <atomic>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/runtime.hpp"
#include "util/text.hpp"

namespace ucg::mpi::host {
namespace {

// MPICH has had these since 4.3, and not in the standard ABI.
struct Hook {
  static constexpr int null_stream = 0x3c000000;
  enum Result { goes_on, is_done };

  template <class Function>
  static Function* find(const char* name) {
    return abi == Abi::mpich ? host_function<Function>(name) : nullptr;
  }

  int (*start)(int (*poll)(void*), void* state,
               int stream) = find<int(int (*)(void*), void*, int)>("PMPIX_Async_start");
  int (*progress)(int stream) = find<int(int)>("PMPIX_Stream_progress");
  int (*is_complete)(MPI_Request) = find<int(MPI_Request)>("PMPIX_Request_is_complete");
};

const Hook& hook() {
  static const Hook found;
  return found;
}

std::atomic<bool> driving = false;

// The hook leaves when the engine is idle: it slows every poll, and MPI_Finalize waits for it.
int on_progress(void* /*unused*/) {
  if (runtime::progress()) return Hook::goes_on;
  driving.exchange(false);
  const bool posted_meanwhile = runtime::progress() && !driving.exchange(true);
  return posted_meanwhile ? Hook::goes_on : Hook::is_done;
}

// Without the hook, asking after a request that never finishes makes progress. That needs no
// communicator.
MPI_Request endless = MPI_REQUEST_NULL;

// A control variable, under any of its names.
TuningFile control_variable(const std::string& name) {
  for (const char* prefix : {"MPIR_CVAR_", "MPIR_PARAM_", "MPICH_", "MVP_"})
    if (std::string value = from_environment((prefix + name).c_str()); !value.empty())
      return {prefix + name, value};
  return {};
}

// MPICH's Pack and Unpack refuse MPI_BOTTOM, so such a buffer is described from its first byte.
class Anchored {
 public:
  Anchored(const void* buffer, const Datatype& element)
      : address(const_cast<void*>(buffer)), type(element.handle) {
    if (buffer != MPI_BOTTOM) return;
    address = displaced(buffer, element.true_lb);
    const int one = 1;
    const MPI_Aint back = -element.true_lb;
    check(PMPI_Type_create_struct(1, &one, &back, &element.handle, &type));
    made_ = true;
    check(PMPI_Type_commit(&type));
  }
  Anchored(const Anchored&) = delete;
  ~Anchored() {
    if (made_) PMPI_Type_free(&type);
  }

  void* address;
  MPI_Datatype type;

 private:
  bool made_ = false;
};

}  // namespace

bool tolerates_faults() { return parse_yes_or_no(control_variable("ENABLE_FT").path) == true; }

// It is loaded by HCOLL or MVAPICH, if they are told to use it.
bool uses_sharp() { return !loaded_library("libsharp_coll.so").empty(); }

TuningFile tuning_file() {
  for (const char* layer : {"", "CH4_", "CH4_POSIX_"})
    if (TuningFile file = control_variable(std::string(layer) + "COLL_SELECTION_TUNING_JSON_FILE");
        !file.path.empty())
      return file;
  return {};
}

bool has_progress_hook() { return hook().start != nullptr && hook().is_complete != nullptr; }

void attach() {
  if (has_progress_hook()) return;
  check(PMPI_Grequest_start([](void*, MPI_Status*) { return MPI_SUCCESS; },
                            [](void*) { return MPI_SUCCESS; },
                            [](void*, int) { return MPI_SUCCESS; }, nullptr, &endless));
}

void detach() {
  if (has_progress_hook()) return;
  PMPI_Grequest_complete(endless);
  PMPI_Wait(&endless, MPI_STATUS_IGNORE);
}

void drive_engine() {
  if (!has_progress_hook() || !runtime::has_unfinished()) return;
  // MPICH has taken its hooks down by the time that MPI_COMM_SELF's delete callbacks run.
  if (runtime::adapter().is_finalizing())
    runtime::drain();
  else if (!driving.exchange(true))
    hook().start(on_progress, nullptr, Hook::null_stream);
}

void progress() {
  int finished = 0;
  if (has_progress_hook())
    hook().progress(Hook::null_stream);
  else
    PMPI_Request_get_status(endless, &finished, MPI_STATUS_IGNORE);
}

int test(MPI_Request* request, int* finished) {
  if (!has_progress_hook()) return PMPI_Test(request, finished, MPI_STATUS_IGNORE);
  // MPICH's progress must not be entered from its own hook.
  *finished = hook().is_complete(*request);
  return *finished ? PMPI_Wait(request, MPI_STATUS_IGNORE) : MPI_SUCCESS;
}

void pack(const void* from, MPI_Count count, const Datatype& type, void* packed) {
  in_runs(count, type, [&](MPI_Count first, int run) {
    const Anchored source(displaced(from, first * type.extent), type);
    void* to = displaced(packed, first * type.size);
    const MPI_Comm self = runtime::adapter().self();
    int position = 0;
    MPI_Count large_position = 0;
    require(type.size <= INT_MAX || PMPI_Pack_c != nullptr, MPI_ERR_COUNT);
    check(type.size <= INT_MAX
              ? PMPI_Pack(source.address, run, source.type, to, static_cast<int>(run * type.size),
                          &position, self)
              : PMPI_Pack_c(source.address, 1, source.type, to, type.size, &large_position, self));
  });
}

void unpack(const void* packed, void* to, MPI_Count count, const Datatype& type) {
  in_runs(count, type, [&](MPI_Count first, int run) {
    const Anchored target(displaced(to, first * type.extent), type);
    const void* from = displaced(packed, first * type.size);
    const MPI_Comm self = runtime::adapter().self();
    int position = 0;
    MPI_Count large_position = 0;
    require(type.size <= INT_MAX || PMPI_Unpack_c != nullptr, MPI_ERR_COUNT);
    check(type.size <= INT_MAX ? PMPI_Unpack(from, static_cast<int>(run * type.size), &position,
                                             target.address, run, target.type, self)
                               : PMPI_Unpack_c(from, type.size, &large_position, target.address, 1,
                                               target.type, self));
  });
}

int reduce_local(const void* left, void* right, int count, MPI_Datatype type, MPI_Op op) {
  return PMPI_Reduce_local(left, right, count, type, op);
}

bool refuses_alias(ucg_collective_t /*collective*/, MPI_Count /*count*/) { return true; }

}  // namespace ucg::mpi::host
