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

}  // namespace

std::unique_ptr<Exchange> Adapter::exchange(MPI_Comm comm) {
  return std::make_unique<HostAllgather>(comm);
}

std::vector<uint32_t> Adapter::ranks_in(MPI_Group parent, MPI_Comm comm) const {
  int size = 0;
  check(PMPI_Comm_size(comm, &size));
  std::vector<int> own(size);
  std::vector<int> parents(size);
  std::iota(own.begin(), own.end(), 0);
  MPI_Group group = MPI_GROUP_NULL;
  check(PMPI_Comm_group(comm, &group));
  const int code = PMPI_Group_translate_ranks(group, size, own.data(), parent, parents.data());
  check(PMPI_Group_free(&group));
  check(code);
  return {parents.begin(), parents.end()};
}

}  // namespace ucg::mpi
