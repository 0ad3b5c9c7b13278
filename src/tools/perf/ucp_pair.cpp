#include "tools/perf/ucp_pair.hpp"

#include <fmt/core.h>

#include <array>
#include <exception>
#include <stdexcept>
#include <vector>

#include "tools/perf/spin.hpp"

namespace ucg::perf {
namespace {

constexpr int address_tag = 1;
constexpr int farewell_tag = 2;
constexpr ucp_request_param_t plain_request{};

void require(ucs_status_t status) {
  if (status != UCS_OK)
    throw std::runtime_error(fmt::format("the bare UCP exchange: {}", ucs_status_string(status)));
}

}  // namespace

UcpPair::UcpPair(int peer) : peer_(peer) {
  const ucp_params_t features{.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_TAG};
  ucp_context_h context = nullptr;
  require(ucp_init(&features, nullptr, &context));
  context_.reset(context);

  const ucp_worker_params_t defaults{};
  ucp_worker_h worker = nullptr;
  require(ucp_worker_create(context, &defaults, &worker));
  worker_.reset(worker);
  connect();
}

void UcpPair::connect() {
  ucp_address_t* own = nullptr;
  std::size_t own_bytes = 0;
  require(ucp_worker_get_address(worker_.get(), &own, &own_bytes));
  std::vector<std::byte> theirs(1 << 16);
  PMPI_Sendrecv(own, static_cast<int>(own_bytes), MPI_BYTE, peer_, address_tag, theirs.data(),
                static_cast<int>(theirs.size()), MPI_BYTE, peer_, address_tag, MPI_COMM_WORLD,
                MPI_STATUS_IGNORE);
  ucp_worker_release_address(worker_.get(), own);

  const ucp_ep_params_t params{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                               .address = reinterpret_cast<ucp_address_t*>(theirs.data())};
  require(ucp_ep_create(worker_.get(), &params, &endpoint_));
}

UcpPair::~UcpPair() {
  if (std::uncaught_exceptions() > 0) return;  // the peer will not answer
  wait(ucp_ep_close_nbx(endpoint_, &plain_request));
  // The peer's close needs this worker's progress too.
  std::array<MPI_Request, 2> farewells{};
  PMPI_Irecv(nullptr, 0, MPI_BYTE, peer_, farewell_tag, MPI_COMM_WORLD, &farewells.front());
  PMPI_Isend(nullptr, 0, MPI_BYTE, peer_, farewell_tag, MPI_COMM_WORLD, &farewells.back());
  for (MPI_Request& farewell : farewells)
    spin_until([&] {
      ucp_worker_progress(worker_.get());
      int done = 0;
      PMPI_Test(&farewell, &done, MPI_STATUS_IGNORE);
      return done != 0;
    });
}

void UcpPair::exchange(std::span<const std::byte> outgoing, std::span<std::byte> incoming) {
  ucs_status_ptr_t receive =
      ucp_tag_recv_nbx(worker_.get(), incoming.data(), incoming.size(), 0, 0, &plain_request);
  require(wait(ucp_tag_send_nbx(endpoint_, outgoing.data(), outgoing.size(), 0, &plain_request)));
  require(wait(receive));
}

ucs_status_t UcpPair::wait(ucs_status_ptr_t request) {
  if (!UCS_PTR_IS_PTR(request)) return UCS_PTR_STATUS(request);
  ucs_status_t status = UCS_INPROGRESS;
  spin_until([&] {
    ucp_worker_progress(worker_.get());
    return (status = ucp_request_check_status(request)) != UCS_INPROGRESS;
  });
  ucp_request_free(request);
  return status;
}

}  // namespace ucg::perf
