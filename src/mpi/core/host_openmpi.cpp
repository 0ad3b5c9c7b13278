#include <algorithm>
#include <array>
#include <climits>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi::host {
namespace {

// Versions 4 and 5 export these alike.
void (*opal_progress)() = nullptr;
// Unlike MPI_Pack and MPI_Reduce_local, these need neither a communicator nor MPI_Init.
int32_t (*ompi_datatype_sndrcv)(const void* from, int32_t from_count, MPI_Datatype from_type,
                                void* to, int32_t to_count, MPI_Datatype to_type) = nullptr;
int (*mca_coll_base_reduce_local)(const void* left, void* right, int count, MPI_Datatype type,
                                  MPI_Op op, void* module) = nullptr;

template <class Function>
void find(Function*& function, const char* name) {
  function = host_function<Function>(name);
  require(function != nullptr, MPI_ERR_INTERN);
}

// An MCA variable, wherever it was set. A component's exist only while it is in use.
template <class Value>
Value variable(const char* name) {
  int index = 0;
  const Value* value = nullptr;
  if (host_function<int(const char*, int*)>("mca_base_var_find_by_name")(name, &index) == 0)
    host_function<int(int, const Value**, void*, void*)>("mca_base_var_get_value")(
        index, &value, nullptr, nullptr);
  return value != nullptr ? *value : Value{};
}

int on_progress() {
  runtime::progress();
  return 0;  // No events, so that a host that is set to yield still does.
}

// Any number of packed bytes, as an int count of some type.
class Bytes {
 public:
  explicit Bytes(MPI_Count bytes) : count(static_cast<int>(bytes)) {
    if (bytes <= INT_MAX) return;
    constexpr int gib = 1 << 30;
    std::array<MPI_Datatype, 2> types = {MPI_DATATYPE_NULL, MPI_BYTE};
    const std::array lengths = {static_cast<int>(bytes / gib), static_cast<int>(bytes % gib)};
    const std::array<MPI_Aint, 2> offsets = {0, static_cast<MPI_Aint>(bytes - lengths[1])};
    check(PMPI_Type_contiguous(gib, MPI_BYTE, types.data()));
    check(PMPI_Type_create_struct(2, lengths.data(), offsets.data(), types.data(), &type));
    check(PMPI_Type_free(types.data()));
    check(PMPI_Type_commit(&type));
    count = 1;
  }
  Bytes(const Bytes&) = delete;
  ~Bytes() {
    if (type != MPI_PACKED) PMPI_Type_free(&type);
  }

  int count;
  MPI_Datatype type = MPI_PACKED;
};

}  // namespace

bool tolerates_faults() { return variable<bool>("mpi_ft_enable"); }

// HCOLL loads SHARP only if it is told to use it, and UCC whenever it is installed.
bool uses_sharp() {
  return !loaded_library("libsharp_coll.so").empty() &&
         (variable<int>("coll_hcoll_enable") != 0 || variable<int>("coll_ucc_enable") != 0);
}

TuningFile tuning_file() {
  constexpr const char* name = "coll_tuned_dynamic_rules_filename";
  const char* path = variable<const char*>(name);
  const bool is_used = path != nullptr && variable<bool>("coll_tuned_use_dynamic_rules");
  return {name, is_used ? path : ""};
}

bool has_progress_hook() { return true; }

void attach() {
  int (*register_hook)(int (*callback)()) = nullptr;
  find(register_hook, "opal_progress_register");
  find(opal_progress, "opal_progress");
  find(ompi_datatype_sndrcv, "ompi_datatype_sndrcv");
  find(mca_coll_base_reduce_local, "mca_coll_base_reduce_local");
  register_hook(on_progress);
}

// The hook stays, so that UCG keeps moving through the host's closing fence.
void detach() {}

// The hook costs one load while UCG is idle, so it is there from the start.
void drive_engine() {}

void progress() { opal_progress(); }

int test(MPI_Request* request, int* finished) {
  return PMPI_Test(request, finished, MPI_STATUS_IGNORE);
}

void pack(const void* from, MPI_Count count, const Datatype& type, void* packed) {
  in_runs(count, type, [&](MPI_Count first, int run) {
    const Bytes bytes(run * type.size);
    check(ompi_datatype_sndrcv(displaced(from, first * type.extent), run, type.handle,
                               displaced(packed, first * type.size), bytes.count, bytes.type));
  });
}

void unpack(const void* packed, void* to, MPI_Count count, const Datatype& type) {
  in_runs(count, type, [&](MPI_Count first, int run) {
    const Bytes bytes(run * type.size);
    check(ompi_datatype_sndrcv(displaced(packed, first * type.size), bytes.count, bytes.type,
                               displaced(to, first * type.extent), run, type.handle));
  });
}

int reduce_local(const void* left, void* right, int count, MPI_Datatype type, MPI_Op op) {
  return mca_coll_base_reduce_local(left, right, count, type, op, nullptr);
}

bool refuses_alias(ucg_collective_t collective, MPI_Count count) {
  return collective == UCG_REDUCE || (collective == UCG_ALLREDUCE && count > 1);
}

}  // namespace ucg::mpi::host
