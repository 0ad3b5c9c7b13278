#include "transport/ucp/worker.hpp"

#include <ucp/api/ucp.h>
#include <ucs/memory/memtype_cache.h>

#include <array>
#include <cstring>

#include "topo/layout.hpp"
#include "util/error.hpp"
#include "util/floating_point_guard.hpp"

namespace ucg {
namespace {

constexpr unsigned packet_id = 0;  // of UCP's active messages

// A packet fills one of the transport's segments. Over TCP, a rendezvous takes three trips, which
// cost more than copying 1 MiB twice. But only a rendezvous can use several cards.
TransportLimits limits_of(const UcpContext& context) {
  if (context.has_rdma()) return {.packet = 8 << 10U, .eager = 16 << 10U};
  if (context.tcp_cards() > 1) return {.packet = tcp_packet_bytes, .eager = 256 << 10U};
  return {.packet = tcp_packet_bytes, .eager = 1 << 20U, .is_one_stream = true};
}

ucp_worker_h make_worker(ucp_context_h context) {
  const ucp_worker_params_t params{.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                   .thread_mode = UCS_THREAD_MODE_SERIALIZED};
  ucp_worker_h worker = nullptr;
  check(ucp_worker_create(context, &params, &worker), "create a UCP worker");
  return worker;
}

bool has_device_memory_types(ucp_context_h context) {
  ucp_context_attr_t attributes{.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
  check(ucp_context_query(context, &attributes), "query UCP");
  return (attributes.memory_types & ~UCS_BIT(UCS_MEMORY_TYPE_HOST)) != 0;
}

// UCX's TCP calls it an I/O error if the peer's socket closes during a write.
void check_transfer(ucs_status_t status, const char* action) {
  check(status == UCS_ERR_IO_ERROR ? UCS_ERR_CONNECTION_RESET : status, action);
}

}  // namespace

Worker::Worker(const UcpContext::Options& options) : worker_(nullptr, ucp_worker_destroy) {
  const std::vector<std::string> values = TransportList().values_to_try();
  for (auto value = values.begin(); !worker_; ++value) {
    context_ = std::make_unique<UcpContext>(*value, options);
    try {
      worker_.reset(make_worker(context()));
    } catch (const Error&) {
      if (value + 1 == values.end()) throw;
    }
  }
  check(ucp_worker_get_efd(handle(), &descriptor_), "get the UCP worker's descriptor");
  knows_device_memory_ = has_device_memory_types(context());
  limits_ = limits_of(*context_);
}

std::vector<std::byte> Worker::address() const {
  ucp_address_t* address = nullptr;
  std::size_t length = 0;
  check(ucp_worker_get_address(handle(), &address, &length), "get the UCP worker's address");
  const auto release = [this](ucp_address_t* it) { ucp_worker_release_address(handle(), it); };
  const std::unique_ptr<ucp_address_t, decltype(release)> owned(address, release);
  const auto* bytes = reinterpret_cast<const std::byte*>(address);
  return {bytes, bytes + length};
}

void Worker::deliver_to(PacketHandler& handler) {
  handler_ = &handler;
  const ucp_am_handler_param_t params{.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                    UCP_AM_HANDLER_PARAM_FIELD_CB |
                                                    UCP_AM_HANDLER_PARAM_FIELD_ARG,
                                      .id = packet_id,
                                      .cb = on_packet,
                                      .arg = this};
  check(ucp_worker_set_am_recv_handler(handle(), &params), "listen for UCP's messages");
}

ucs_status_t Worker::on_packet(void* self, const void* header, std::size_t header_bytes, void* data,
                               std::size_t bytes, const ucp_am_recv_param_t* how) {
  Worker& worker = *static_cast<Worker*>(self);
  PacketHeader aligned;
  if (header_bytes != sizeof aligned) return UCS_OK;
  std::memcpy(&aligned, header, sizeof aligned);
  if ((how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) == 0) {
    worker.handler_->receive(aligned, {static_cast<const std::byte*>(data), bytes}, {});
    return UCS_OK;
  }
  worker.arriving_ = data;
  worker.handler_->receive(aligned, {}, {worker, data, bytes});
  return std::exchange(worker.arriving_, nullptr) != nullptr ? UCS_INPROGRESS : UCS_OK;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the worker
bool Worker::progress() {
  const FloatingPointGuard guard;
  return ucp_worker_progress(handle()) != 0;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the worker
bool Worker::arm() {
  const FloatingPointGuard guard;
  return ucp_worker_arm(handle()) != UCS_ERR_BUSY;
}

Transfer Worker::send(ucp_ep_h endpoint, const PacketHeader& header,
                      std::span<const std::byte> data, bool offers) {
  const FloatingPointGuard guard;
  Operation& operation = operations_.take();
  operation = {this, header};
  const ucp_request_param_t params{.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS |
                                                   UCP_OP_ATTR_FIELD_CALLBACK |
                                                   UCP_OP_ATTR_FIELD_USER_DATA,
                                   .flags = offers ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER,
                                   .cb = {.send = on_completion},
                                   .user_data = &operation};
  return track(operation, ucp_am_send_nbx(endpoint, packet_id, &operation.header, sizeof header,
                                          data.data(), data.size(), &params));
}

Transfer Worker::fetch(Offer& offer, std::byte* into) {
  const FloatingPointGuard guard;
  Operation& operation = operations_.take();
  operation = {this};
  const auto on_fetched = [](void* request, ucs_status_t status, std::size_t /*bytes*/, void* it) {
    on_completion(request, status, it);
  };
  const ucp_request_param_t params{
      .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
      .cb = {.recv_am = on_fetched},
      .user_data = &operation};
  return track(operation,
               ucp_am_recv_data_nbx(handle(), offer.take_handle(), into, offer.bytes(), &params));
}

Transfer Worker::track(Operation& operation, void* result) {
  operation.status = UCS_PTR_STATUS(result);
  return {*this, &operation};
}

void Worker::on_completion(void* request, ucs_status_t status, void* operation) {
  Operation& it = *static_cast<Operation*>(operation);
  ucp_request_free(request);
  it.status = status;
  if (it.released) it.worker->operations_.give_back(it);
}

bool Worker::test(void* request) {
  const ucs_status_t status = static_cast<Operation*>(request)->status;
  if (status == UCS_INPROGRESS) return false;
  check_transfer(status, "finish a UCP transfer");
  return true;
}

void Worker::release(void* request) noexcept {
  Operation& operation = *static_cast<Operation*>(request);
  operation.released = true;
  if (operation.status != UCS_INPROGRESS) operations_.give_back(operation);
}

void Worker::decline(void* offer) noexcept {
  // UCP crashes if one is released while it arrives. The handler's status drops it instead.
  if (offer == arriving_) {
    arriving_ = nullptr;
    return;
  }
  const FloatingPointGuard guard;
  ucp_am_data_release(handle(), offer);
}

bool Worker::is_device_memory(const void* address, std::size_t bytes) const {
  if (!knows_device_memory_) return false;
  std::array<ucs_memory_info_t, 4> room{};  // later versions of it are larger
  ucs_memory_info_t& cached = room.front();
  const ucs_status_t status = ucs_memtype_cache_lookup(address, bytes, &cached);
  if (status == UCS_ERR_NO_ELEM) return false;
  if (status == UCS_OK && cached.type != UCS_MEMORY_TYPE_UNKNOWN)
    return cached.type != UCS_MEMORY_TYPE_HOST;

  // The cache is off or unsure. Mapping the buffer makes UCP ask the drivers.
  const ucp_mem_map_params_t params{
      .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
      .address = const_cast<void*>(address),
      .length = 1};
  ucp_mem_h memory = nullptr;
  if (ucp_mem_map(context(), &params, &memory) != UCS_OK) return true;  // staging is always safe
  ucp_mem_attr_t attributes{.field_mask = UCP_MEM_ATTR_FIELD_MEM_TYPE};
  const bool host =
      ucp_mem_query(memory, &attributes) == UCS_OK && attributes.mem_type == UCS_MEMORY_TYPE_HOST;
  ucp_mem_unmap(context(), memory);
  return !host;
}

UcpEndpoint::UcpEndpoint(Worker& worker, std::span<const std::byte> address, bool guarded)
    : worker_(worker), guarded_(guarded) {
  const FloatingPointGuard guard;
  const auto mark_broken = [](void* self, ucp_ep_h /*endpoint*/, ucs_status_t /*status*/) {
    static_cast<UcpEndpoint*>(self)->broken = true;
  };
  const ucp_ep_params_t params{
      .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                    UCP_EP_PARAM_FIELD_ERR_HANDLER,
      .address = reinterpret_cast<const ucp_address_t*>(address.data()),
      .err_mode = guarded ? UCP_ERR_HANDLING_MODE_PEER : UCP_ERR_HANDLING_MODE_NONE,
      .err_handler = {mark_broken, this}};
  check(ucp_ep_create(worker.handle(), &params, &endpoint_), "connect to a peer");
}

// UCP allows only a guarded endpoint to be closed by force. Another is flushed in the background.
void UcpEndpoint::close() {
  const FloatingPointGuard guard;
  const ucp_request_param_t how{.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                .flags = guarded_ ? unsigned{UCP_EP_CLOSE_FLAG_FORCE} : 0U};
  void* closing = ucp_ep_close_nbx(endpoint_, &how);
  if (!UCS_PTR_IS_PTR(closing)) return;
  while (guarded_ && ucp_request_check_status(closing) == UCS_INPROGRESS) worker_.progress();
  ucp_request_free(closing);
}

}  // namespace ucg
