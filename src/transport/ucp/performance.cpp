#include "transport/ucp/performance.hpp"

#include <ucp/api/ucp.h>

#include <chrono>
#include <cmath>
#include <memory>

#include "util/floating_point_guard.hpp"

namespace ucg {
namespace {

// UCX takes a card that tells no speed, as virtual ones often do, for one of 100 Mbit/s.
constexpr double least_believed_rate = 13;

// Only an endpoint can be asked, so this connects the worker to itself through the network.
ucp_ep_h connect_to_self(Worker& worker) {
  ucp_worker_attr_t own{
      .field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS,
      .address_flags = UCP_WORKER_ADDRESS_FLAG_NET_ONLY};
  if (ucp_worker_query(worker.handle(), &own) != UCS_OK) return nullptr;
  const ucp_ep_params_t params{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                               .address = own.address};
  ucp_ep_h endpoint = nullptr;
  const ucs_status_t status = ucp_ep_create(worker.handle(), &params, &endpoint);
  ucp_worker_release_address(worker.handle(), own.address);
  return status == UCS_OK ? endpoint : nullptr;
}

void close(Worker& worker, ucp_ep_h endpoint) {
  const ucp_request_param_t after_flush{};
  void* closing = ucp_ep_close_nbx(endpoint, &after_flush);
  if (!UCS_PTR_IS_PTR(closing)) return;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (ucp_request_check_status(closing) == UCS_INPROGRESS &&
         std::chrono::steady_clock::now() < deadline)
    worker.progress();
  ucp_request_free(closing);
}

double seconds_for(ucp_ep_h endpoint, std::size_t bytes) {
  const ucp_ep_evaluate_perf_param_t question{.field_mask = UCP_EP_PERF_PARAM_FIELD_MESSAGE_SIZE,
                                              .message_size = bytes};
  ucp_ep_evaluate_perf_attr_t answer{.field_mask = UCP_EP_PERF_ATTR_FIELD_ESTIMATED_TIME};
  return ucp_ep_evaluate_perf(endpoint, &question, &answer) == UCS_OK ? answer.estimated_time : NAN;
}

}  // namespace

Wire nominal_wire(Worker& worker, std::uint32_t ranks_on_node) {
  const FloatingPointGuard guard;
  const auto closer = [&worker](ucp_ep_h it) { close(worker, it); };
  const std::unique_ptr<ucp_ep, decltype(closer)> endpoint(
      worker.ucp().reaches_other_hosts() ? connect_to_self(worker) : nullptr, closer);
  if (!endpoint) return {};

  const double latency = seconds_for(endpoint.get(), 0);
  const double rate = ranks_on_node / (seconds_for(endpoint.get(), 1'000'000) - latency);
  Wire wire{.tcp_cards = worker.ucp().tcp_cards()};
  if (rate >= least_believed_rate && rate < 1e9 && latency >= 0 && latency < 1) {
    wire.latency_ns = std::lround(1e9 * latency);
    wire.megabytes_a_second = std::lround(rate);
  }
  return wire;
}

}  // namespace ucg
