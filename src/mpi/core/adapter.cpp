#include "mpi/core/adapter.hpp"

#include <numeric>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"

namespace ucg::mpi {
namespace {

// The non-blocking call lets us wait politely, and Open MPI's blocking one may make helper
// communicators.
class HostAllgather final : public Exchange {
 public:
  explicit HostAllgather(MPI_Comm comm) : comm_(comm) {}

  ucs_status_t start(const void* mine, void* all, size_t bytes) noexcept override {
    const int count = static_cast<int>(bytes);
    const int code = PMPI_Iallgather(mine, count, MPI_BYTE, all, count, MPI_BYTE, comm_, &request_);
    return code == MPI_SUCCESS ? UCS_INPROGRESS : UCS_ERR_IO_ERROR;
  }

  ucs_status_t test() noexcept override {
    int finished = 0;
    if (host::test(&request_, &finished) != MPI_SUCCESS) return UCS_ERR_IO_ERROR;
    return finished ? UCS_OK : UCS_INPROGRESS;
  }

  bool is_private() const override { return false; }

 private:
  MPI_Comm comm_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

void append_ranks(std::vector<uint32_t>& ranks, MPI_Group parent, MPI_Comm comm,
                  int (*group_of)(MPI_Comm, MPI_Group*)) {
  MPI_Group group = MPI_GROUP_NULL;
  check(group_of(comm, &group));
  const std::unique_ptr<MPI_Group, int (*)(MPI_Group*)> until_return(&group, PMPI_Group_free);
  int size = 0;
  check(PMPI_Group_size(group, &size));
  std::vector<int> own(size);
  std::vector<int> parents(size);
  std::iota(own.begin(), own.end(), 0);
  check(PMPI_Group_translate_ranks(group, size, own.data(), parent, parents.data()));
  ranks.insert(ranks.end(), parents.begin(), parents.end());
}

}  // namespace

std::unique_ptr<Exchange> Adapter::exchange(MPI_Comm comm) {
  return std::make_unique<HostAllgather>(comm);
}

std::vector<uint32_t> Adapter::ranks_in(MPI_Group parent, MPI_Comm comm) const {
  int is_inter = 0;
  check(PMPI_Comm_test_inter(comm, &is_inter));
  std::vector<uint32_t> ranks;
  append_ranks(ranks, parent, comm, PMPI_Comm_group);
  if (is_inter) append_ranks(ranks, parent, comm, PMPI_Comm_remote_group);
  return ranks;
}

}  // namespace ucg::mpi
