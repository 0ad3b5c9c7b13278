#include "group.hpp"

#include <c10/util/Exception.h>
#include <torch/version.h>
#include <unistd.h>

#include <array>
#include <exception>
#include <mutex>
#include <string_view>

namespace ucg_torch {
namespace {

// A forked child must leave its parent's groups alone.
template <class Object>
std::shared_ptr<Object> own(Object* handle, void (*destroy)(Object*),
                            std::shared_ptr<void> parent) {
  return {handle, [destroy, parent = std::move(parent), owner = getpid()](Object* it) mutable {
            if (getpid() == owner) destroy(it);
            parent.reset();
          }};
}

std::shared_ptr<ucg_context> shared_context(const GroupOptions& options) {
  static std::mutex mutex;
  static std::weak_ptr<ucg_context> current;
  const std::lock_guard lock(mutex);
  if (std::shared_ptr<ucg_context> context = current.lock()) return context;

  ucg_context_params_t params{};
  params.field_mask = UCG_CONTEXT_PARAM_FIELD_FLAGS | UCG_CONTEXT_PARAM_FIELD_LAUNCHER |
                      UCG_CONTEXT_PARAM_FIELD_RANKS_ON_NODE | UCG_CONTEXT_PARAM_FIELD_LIBRARY;
  params.flags =
      UCG_CONTEXT_FLAG_DONE_ON_THREAD | UCG_CONTEXT_FLAG_DETECT_FAILURES | UCG_CONTEXT_FLAG_NO_HOST;
  params.launcher_rank = options.world_rank;
  params.launcher_size = options.world_size;
  params.ranks_on_node = options.ranks_on_node;
  params.library = "PyTorch " TORCH_VERSION;
  ucg_context_h handle = nullptr;
  if (const ucs_status_t status = ucg_context_create(&params, &handle); status != UCS_OK)
    fail("starting", status);
  std::shared_ptr<ucg_context> context = own(handle, ucg_context_destroy, nullptr);
  current = context;
  return context;
}

const char* cause_of(ucs_status_t status) {
  switch (status) {
    case UCS_ERR_CONNECTION_RESET: return "a rank has died or cannot be reached";
    case UCS_ERR_TIMED_OUT: return "it has timed out, here or on another rank";
    case UCS_ERR_CANCELED: return "the group has been aborted";
    case UCS_ERR_MESSAGE_TRUNCATED: return "the ranks differ in their calls or in a tensor's size";
    case UCS_ERR_INVALID_PARAM: return "an argument or a setting is wrong, here or on another rank";
    default: return ucs_status_string(status);
  }
}

}  // namespace

std::shared_ptr<ucg_group> make_group(const GroupOptions& options) {
  struct Exchange {
    const GroupOptions& options;
    std::exception_ptr failure;
  } exchange{options, nullptr};

  ucg_group_params_t params{};
  params.field_mask = UCG_GROUP_PARAM_FIELD_FLAGS | UCG_GROUP_PARAM_FIELD_NAME;
  params.rank = options.rank;
  params.size = options.size;
  params.flags = UCG_GROUP_FLAG_CONNECT;
  params.name = options.name.c_str();
  // Since it always finishes, UCG needs it only inside ucg_group_create.
  params.allgather.arg = &exchange;
  params.allgather.start = [](const void* mine, void* all, std::size_t bytes, void* arg) {
    auto& [its_options, failure] = *static_cast<Exchange*>(arg);
    try {
      const std::string parts = its_options.allgather({static_cast<const char*>(mine), bytes});
      TORCH_CHECK(parts.size() == bytes * its_options.size,
                  "ucg: the ranks differ in UCG's version");
      parts.copy(static_cast<char*>(all), parts.size());
      return UCS_OK;
    } catch (...) {
      failure = std::current_exception();
      return UCS_ERR_IO_ERROR;
    }
  };

  const std::shared_ptr<ucg_context> context = shared_context(options);
  ucg_group_h handle = nullptr;
  if (const ucs_status_t status = ucg_group_create(context.get(), &params, &handle);
      status != UCS_OK)
    fail("making " + options.name, status);
  std::shared_ptr<ucg_group> group = own(handle, ucg_group_destroy, context);
  if (exchange.failure) std::rethrow_exception(exchange.failure);
  return group;
}

bool has_progress_thread() {
  std::array<char, 16> value{};
  ucg_read_setting("PROGRESS", value.data(), value.size());
  return std::string_view(value.data()) != "caller";
}

void fail(const std::string& what, ucs_status_t status) {
  C10_THROW_ERROR(DistBackendError, "ucg: " + what + " has failed: " + cause_of(status) +
                                        ". Standard error may say more");
}

}  // namespace ucg_torch
