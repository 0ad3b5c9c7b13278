#include "transport/worker.hpp"

#include <ucp/api/ucp.h>
#include <ucs/memory/memtype_cache.h>

#include "transport/error.hpp"
#include "transport/ucp_config.hpp"

namespace ucg {
namespace {

constexpr ucp_request_param_t plain_request{};

ucp_context_h make_context(const UcpConfig& config) {
  // RMA is only for ucp_rkey_ptr.
  const ucp_params_t params{.field_mask = UCP_PARAM_FIELD_FEATURES,
                            .features = UCP_FEATURE_TAG | UCP_FEATURE_RMA};
  ucp_context_h context = nullptr;
  check(ucp_init(&params, config.handle(), &context), "start UCP");
  return context;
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

Worker::Worker(bool has_rdma_device, bool detects_failures)
    : context_(nullptr, ucp_cleanup), worker_(nullptr, ucp_worker_destroy) {
  UcpConfig config(has_rdma_device, detects_failures);
  const std::vector<std::string> lists = config.transports_to_try();
  for (auto list = lists.begin(); !worker_; ++list) {
    config.set("TLS", *list);
    context_.reset(make_context(config));
    try {
      worker_.reset(make_worker(context()));
    } catch (const Error&) {
      if (list + 1 == lists.end()) throw;
    }
  }
  wants_shared_memory_ = config.allows_shared_memory();
  knows_device_memory_ = has_device_memory_types(context());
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

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the worker
bool Worker::progress() { return ucp_worker_progress(handle()) != 0; }

Transfer Worker::receive(Tag tag, std::span<std::byte> into) {
  return track(ucp_tag_recv_nbx(handle(), into.data(), into.size(), tag, ~Tag{0}, &plain_request));
}

Transfer Worker::track(void* result) {
  if (UCS_PTR_IS_ERR(result)) check_transfer(UCS_PTR_RAW_STATUS(result), "start a UCP transfer");
  return {*this, result};
}

bool Worker::test(void* request) {
  const ucs_status_t status = ucp_request_check_status(request);
  if (status == UCS_INPROGRESS) return false;
  check_transfer(status, "finish a UCP transfer");
  return true;
}

void Worker::cancel(void* request) noexcept { ucp_request_cancel(handle(), request); }

void Worker::release(void* request) noexcept { ucp_request_free(request); }

bool Worker::is_device_memory(const void* address, std::size_t bytes) const {
  if (!knows_device_memory_) return false;
  ucs_memory_info_t cached{};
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

void UcpEndpoint::close() {
  if (!guarded_) return;
  const ucp_request_param_t at_once{.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                    .flags = UCP_EP_CLOSE_FLAG_FORCE};
  void* closing = ucp_ep_close_nbx(endpoint_, &at_once);
  if (!UCS_PTR_IS_PTR(closing)) return;
  while (ucp_request_check_status(closing) == UCS_INPROGRESS) worker_.progress();
  ucp_request_free(closing);
}

Transfer UcpEndpoint::send(TagPair tags, std::span<const std::byte> data, bool confirmed) {
  const auto start = confirmed ? ucp_tag_send_sync_nbx : ucp_tag_send_nbx;
  return worker_.track(start(endpoint_, data.data(), data.size(), tags.out, &plain_request));
}

}  // namespace ucg
