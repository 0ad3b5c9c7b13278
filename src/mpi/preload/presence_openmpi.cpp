// Through PMIx. Its ABI is standard, but most installations have no header for it.
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "mpi/preload/presence.hpp"
#include "mpi/stub/stub.h"
#include "util/library.hpp"

namespace {

struct Process {
  std::array<char, 256> job;
  uint32_t rank;
};

struct Value {
  uint16_t type;
  std::array<uint64_t, 3> data;
};

constexpr const char* key = "ucg.present";
constexpr uint8_t global_scope = 3;
constexpr uint16_t byte_type = 2;

bool wants_mark = false, has_left_mark = false;
void* client = nullptr;

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  const auto function = ucg::function_in<int(Arguments...)>(client, name);
  return function != nullptr ? function(arguments...) : -1;
}

}  // namespace

// The mark goes out with the host's own addresses, since a PMIx_Init of ours would break the
// host's. This is never called where Open MPI keeps its PMIx to itself.
void ucg_adapter_before_commit(void* pmix) {
  Value mark = {byte_type, {}};
  client = pmix;
  if (wants_mark && !has_left_mark) has_left_mark = call("PMIx_Put", global_scope, key, &mark) == 0;
}

namespace ucg::mpi::presence {

void announce() { wants_mark = true; }

bool is_missing(int world_rank) {
  const char* job = std::getenv("PMIX_NAMESPACE");
  if (!has_left_mark || job == nullptr) return false;
  Process other = {{}, static_cast<uint32_t>(world_rank)};
  std::snprintf(other.job.data(), other.job.size(), "%s", job);
  Value* mark = nullptr;
  const bool found = call("PMIx_Get", &other, key, nullptr, size_t{0}, &mark) == 0;
  std::free(mark);  // NOLINT(cppcoreguidelines-no-malloc): PMIx's
  return !found;
}

}  // namespace ucg::mpi::presence
