#include <algorithm>
#include <array>
#include <climits>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/runtime.hpp"

// Versions 4 and 5 export these alike, but most installations have no headers for them.
extern "C" {
void opal_progress();
int opal_progress_register(int (*callback)());
// Unlike MPI_Pack and MPI_Reduce_local, these need neither a communicator nor MPI_Init.
int32_t ompi_datatype_sndrcv(const void* from, int32_t from_count, MPI_Datatype from_type, void* to,
                             int32_t to_count, MPI_Datatype to_type);
int mca_coll_base_reduce_local(const void* left, void* right, int count, MPI_Datatype type,
                               MPI_Op op, void* module);
}

namespace ucg::mpi::host {
namespace {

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

// Calls copy(first element, elements, their packed bytes) for runs that an int can count.
template <class Copy>
void in_runs(MPI_Count count, const Datatype& type, const Copy& copy) {
  const MPI_Count most = std::max<MPI_Count>(1, INT_MAX / type.size);
  for (MPI_Count first = 0; first < count; first += most) {
    const MPI_Count run = std::min(most, count - first);
    check(copy(first, static_cast<int>(run), Bytes(run * type.size)));
  }
}

}  // namespace

void attach() { opal_progress_register(on_progress); }

// The hook stays, so that UCG keeps moving through the host's closing fence.
void detach() {}

// The hook costs one load while UCG is idle, so it is there from the start.
void drive_engine() {}

void progress() { opal_progress(); }

int test(MPI_Request* request, int* finished) {
  return PMPI_Test(request, finished, MPI_STATUS_IGNORE);
}

void pack(const void* from, MPI_Count count, const Datatype& type, void* packed) {
  in_runs(count, type, [&](MPI_Count first, int run, const Bytes& bytes) {
    return ompi_datatype_sndrcv(displaced(from, first * type.extent), run, type.handle,
                                displaced(packed, first * type.size), bytes.count, bytes.type);
  });
}

void unpack(const void* packed, void* to, MPI_Count count, const Datatype& type) {
  in_runs(count, type, [&](MPI_Count first, int run, const Bytes& bytes) {
    return ompi_datatype_sndrcv(displaced(packed, first * type.size), bytes.count, bytes.type,
                                displaced(to, first * type.extent), run, type.handle);
  });
}

int reduce_local(const void* left, void* right, int count, MPI_Datatype type, MPI_Op op) {
  return mca_coll_base_reduce_local(left, right, count, type, op, nullptr);
}

bool refuses_alias(ucg_collective_t collective, MPI_Count count) {
  return collective == UCG_REDUCE || (collective == UCG_ALLREDUCE && count > 1);
}

}  // namespace ucg::mpi::host
