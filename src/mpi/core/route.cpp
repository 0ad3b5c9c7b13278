#include "mpi/core/route.hpp"

#include "mpi/core/host.hpp"

namespace ucg::mpi {
namespace {

// The non-blocking call serves even a blocking first collective: it lets us wait politely, and
// Open MPI's blocking one may make helper communicators.
class HostAllgather final : public Exchange {
 public:
  explicit HostAllgather(MPI_Comm comm) : comm_(comm) {}

  ucs_status_t start(const void* mine, void* all, size_t bytes) noexcept override {
    const int count = static_cast<int>(bytes);
    const int code =
        UCG_HOST(PMPI_Iallgather)(mine, count, MPI_BYTE, all, count, MPI_BYTE, comm_, &request_);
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

std::unique_ptr<Exchange> Route::exchange(MPI_Comm comm) {
  return std::make_unique<HostAllgather>(comm);
}

}  // namespace ucg::mpi
