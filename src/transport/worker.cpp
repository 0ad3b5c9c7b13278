#include "transport/worker.hpp"

#include <ucp/api/ucp.h>
#include <ucs/memory/memtype_cache.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "transport/error.hpp"

namespace ucg {
namespace {

constexpr ucp_request_param_t plain_request{};

// The value of UCX_TLS. UCP tells it only by printing.
std::string chosen_transports(const ucp_config_t* config) {
  char* text = nullptr;
  std::size_t length = 0;
  std::FILE* stream = open_memstream(&text, &length);
  if (stream == nullptr) throw std::bad_alloc();
  ucp_config_print(config, stream, nullptr, UCS_CONFIG_PRINT_CONFIG);
  std::fclose(stream);
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  const std::string_view from = std::strstr(text, "UCX_TLS=");
  return std::string(from.substr(0, from.find('\n')));
}

bool allows(std::string_view transports, std::initializer_list<std::string_view> names) {
  const auto mentions = [transports](std::string_view part) {
    return transports.find(part) != std::string_view::npos;
  };
  return mentions("^") != (mentions("all") || std::ranges::any_of(names, mentions));
}

bool user_has_set(const std::string& name) {
  return std::getenv(("UCX_" + name).c_str()) != nullptr ||
         std::getenv(("UCG_UCX_" + name).c_str()) != nullptr;
}

void tune_for_tcp(ucp_config_t* config, bool has_rdma_device) {
  const std::string transports = chosen_transports(config);
  if (!allows(transports, {"tcp"})) return;  // or UCX would warn of the unused settings
  const auto set = [config](const std::string& name, const char* value) {
    check(ucp_config_modify(config, name.c_str(), value), "configure UCP");
  };
  // UCX's small segments and early rendezvous each cost 2x over TCP.
  if (!user_has_set("TCP_TX_SEG_SIZE") && !user_has_set("TCP_RX_SEG_SIZE")) {
    const std::string prefix = UCP_API_MINOR >= 17 ? "TCP_" : "";
    set(prefix + "TX_SEG_SIZE", "32K");
    set(prefix + "RX_SEG_SIZE", "32K");
  }
  if (has_rdma_device && allows(transports, {"ib", "rc", "dc", "ud"})) return;
  if (!user_has_set("RNDV_THRESH")) set("RNDV_THRESH", "256K");
  // A copied send can end with its tail still in UCX's buffer, and a rank that leaves a collective
  // need not come back to push it on. A zero-copy send ends only when the kernel has it all.
  if (!user_has_set("ZCOPY_THRESH")) set("ZCOPY_THRESH", "1");
}

ucp_context_h make_context(bool has_rdma_device) {
  ucp_config_t* raw = nullptr;
  check(ucp_config_read("UCG", nullptr, &raw), "read UCP's settings");
  const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> config(raw, ucp_config_release);
  tune_for_tcp(config.get(), has_rdma_device);

  // RMA is only for ucp_rkey_ptr.
  const ucp_params_t params{.field_mask = UCP_PARAM_FIELD_FEATURES,
                            .features = UCP_FEATURE_TAG | UCP_FEATURE_RMA};
  ucp_context_h context = nullptr;
  check(ucp_init(&params, config.get(), &context), "start UCP");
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

}  // namespace

Transfer::Transfer(ucp_worker_h worker, void* result) : worker_(worker) {
  if (UCS_PTR_IS_ERR(result)) check(UCS_PTR_RAW_STATUS(result), "start a UCP transfer");
  request_ = result;
}

bool Transfer::test() {
  const ucs_status_t status = ucp_request_check_status(request_);
  if (status == UCS_INPROGRESS) return false;
  ucp_request_free(std::exchange(request_, nullptr));
  check(status, "finish a UCP transfer");
  return true;
}

void Transfer::abandon() {
  ucp_request_cancel(worker_, request_);
  ucp_request_free(request_);
}

Worker::Worker(bool has_rdma_device)
    : context_(make_context(has_rdma_device), ucp_cleanup),
      worker_(make_worker(context()), ucp_worker_destroy),
      knows_device_memory_(has_device_memory_types(context())) {}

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

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the worker
Transfer Worker::receive(Tag tag, std::span<std::byte> into) {
  return {handle(),
          ucp_tag_recv_nbx(handle(), into.data(), into.size(), tag, ~Tag{0}, &plain_request)};
}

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

Endpoint::Endpoint(Worker& worker, std::span<const std::byte> address) : worker_(worker.handle()) {
  const ucp_ep_params_t params{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                               .address = reinterpret_cast<const ucp_address_t*>(address.data())};
  check(ucp_ep_create(worker_, &params, &endpoint_), "connect to a peer");
}

Transfer Endpoint::send(Tag tag, std::span<const std::byte> data, bool confirmed) {
  const auto start = confirmed ? ucp_tag_send_sync_nbx : ucp_tag_send_nbx;
  return {worker_, start(endpoint_, data.data(), data.size(), tag, &plain_request)};
}

}  // namespace ucg
