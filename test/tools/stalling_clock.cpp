// Gives the workers of ucg_perf and ucg_tune a clock that moves only when it is read: by 5 ms in
// UCG's first three batches, as if other work had the CPU, and otherwise by a microsecond.

#include <dlfcn.h>
#include <ucg/ucg.h>

#include <cstdint>
#include <ctime>
#include <string_view>

namespace {

constexpr std::int64_t microseconds_a_second = 1'000'000;

int batches = 0;
std::int64_t microseconds = 0;

bool is_in_worker(const void* code) {
  Dl_info info{};
  return dladdr(code, &info) != 0 &&
         std::string_view(info.dli_fname).find("_worker_") != std::string_view::npos;
}

}  // namespace

// Each batch begins with this call.
[[gnu::visibility("default")]] ucs_status_t ucg_group_set_algorithm(ucg_group_h group,
                                                                    ucg_collective_t collective,
                                                                    const char* algorithm) {
  static const auto next = reinterpret_cast<decltype(&ucg_group_set_algorithm)>(
      dlsym(dlopen("libucg.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucg_group_set_algorithm"));
  ++batches;
  return next(group, collective, algorithm);
}

[[gnu::visibility("default")]] int clock_gettime(clockid_t id, timespec* tp) noexcept {
  static const auto next =
      reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  if (!is_in_worker(__builtin_return_address(0))) return next(id, tp);
  microseconds += batches >= 1 && batches <= 3 ? 5000 : 1;
  *tp = {microseconds / microseconds_a_second, microseconds % microseconds_a_second * 1000};
  return 0;
}

// The CPU time keeps pace, so that ucg_tune sees no reason to measure again.
[[gnu::visibility("default")]] clock_t clock() noexcept { return microseconds; }
