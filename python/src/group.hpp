// A group of the C API, in the context that all groups of the process share.
#pragma once

#include <ucg/ucg.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace ucg_torch {

struct GroupOptions {
  std::uint32_t rank, size;
  std::string name;
  // Waits, and returns every member's bytes in rank order.
  std::function<std::string(const std::string&)> allgather;
  std::uint32_t world_rank, world_size, ranks_on_node;
  bool is_default;
};

// The handle keeps the context, whose end writes the report. Throws what the allgather throws.
std::shared_ptr<ucg_group> make_group(const GroupOptions& options);

// Whether the settings allow one.
bool has_progress_thread();

// Throws c10::DistBackendError.
[[noreturn]] void fail(const std::string& what, ucs_status_t status);

}  // namespace ucg_torch
