// Through PMIx. Its ABI is standard, but most installations have no header for it.
#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "mpi/preload/presence.hpp"

namespace ucg::mpi::presence {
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

Process self;
bool connected = false;

// Fails where Open MPI keeps its PMIx to itself, as version 4 does.
template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace

void announce() {
  static bool announced = false;
  if (std::exchange(announced, true) || std::getenv("PMIX_RANK") == nullptr) return;
  Value mark = {byte_type, {}};
  connected = call("PMIx_Init", &self, nullptr, size_t{0});
  if (connected) call("PMIx_Put", global_scope, key, &mark);
}

bool is_missing(int world_rank) {
  if (!connected) return false;
  const Process other = {self.job, static_cast<uint32_t>(world_rank)};
  Value* mark = nullptr;
  const bool found = call("PMIx_Get", &other, key, nullptr, size_t{0}, &mark);
  std::free(mark);  // NOLINT(cppcoreguidelines-no-malloc): PMIx's
  return !found;
}

void close() {
  if (std::exchange(connected, false)) call("PMIx_Finalize", nullptr, size_t{0});
}

}  // namespace ucg::mpi::presence
