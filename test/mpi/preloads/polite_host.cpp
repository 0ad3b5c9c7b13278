// MPICH 4.0 never yields, so each of its own steps costs a time slice when ranks share a CPU.
// This makes it yield whenever UCX has nothing for it. UCG's own waiting is left as it is.

#include <dlfcn.h>
#include <sched.h>

#include <string_view>

namespace {

bool is_in_mpich(const void* code) {
  thread_local const void* known = nullptr;
  thread_local bool answer = false;
  if (code != known) {
    Dl_info info{};
    known = code;
    answer = dladdr(code, &info) != 0 &&
             std::string_view(info.dli_fname).find("/libmpi") != std::string_view::npos;
  }
  return answer;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] unsigned ucp_worker_progress(void* worker) {
  static const auto progress =
      reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
  const unsigned events = progress(worker);
  if (events == 0 && is_in_mpich(__builtin_return_address(0))) sched_yield();
  return events;
}
