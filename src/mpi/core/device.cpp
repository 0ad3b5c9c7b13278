#include "mpi/core/device.hpp"

#include <glob.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "mpi/core/libucg.hpp"
#include "mpi/core/runtime.hpp"
#include "util/library.hpp"

namespace ucg::mpi::device {
namespace {

// CUDA's driver and HIP have the same functions under different names, and 0 for success.
class Runtime {
 public:
  struct Names {
    ucs_memory_type_t type;
    const char *library, *get_attribute, *copy, *synchronize;
  };

  constexpr explicit Runtime(const Names& names) : names_(names) {}

  ucs_memory_type_t type() const { return names_.type; }
  bool is_loaded() const { return get_attribute_.load(std::memory_order_acquire) != nullptr; }

  // Once it is found, it stays loaded.
  void find() {
    const std::string path = is_loaded() ? "" : loaded_library(names_.library);
    void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return;
    copy_ = function_in<Copy>(library, names_.copy);
    synchronize_ = function_in<int(void*)>(library, names_.synchronize);
    ask_hsa_ = function_in<int(int, void*)>(library, "hsa_system_get_info");
    on_device_ = path.find("libamdhip64.so.5") != std::string::npos ? 1 : 2;
    get_attribute_ = function_in<GetAttribute>(library, names_.get_attribute);
    dlerror();
  }

  bool owns(const void* address) const {
    constexpr int memory_type = 2;
    // A question to HIP would start it, perhaps before the program has chosen its GPU.
    std::uint64_t version = 0;
    if (!is_loaded() || (ask_hsa_ != nullptr && ask_hsa_(0, &version) != 0)) return false;
    unsigned answer = 0;
    return get_attribute_.load()(&answer, memory_type, address) == 0 && answer == on_device_;
  }

  // A copy to the device may still be under way when it returns.
  bool copy(void* to, const void* from, std::size_t bytes) const {
    constexpr int by_addresses = 4;  // for HIP alone
    return copy_ != nullptr && copy_(to, from, bytes, by_addresses) == 0 &&
           (synchronize_ == nullptr || !owns(to) || synchronize_(nullptr) == 0);
  }

 private:
  using GetAttribute = int(void* value, int attribute, const void* address);
  using Copy = int(void* to, const void* from, std::size_t bytes, int direction);

  Names names_;
  std::atomic<GetAttribute*> get_attribute_ = nullptr;
  Copy* copy_ = nullptr;
  int (*synchronize_)(void* stream) = nullptr;
  int (*ask_hsa_)(int attribute, void* value) = nullptr;
  unsigned on_device_ = 0;
};

constinit std::array runtimes = {
    Runtime({UCS_MEMORY_TYPE_CUDA, "libcuda.so", "cuPointerGetAttribute", "cuMemcpy",
             "cuStreamSynchronize"}),
    Runtime({UCS_MEMORY_TYPE_ROCM, "libamdhip64.so", "hipPointerGetAttribute", "hipMemcpy",
             "hipStreamSynchronize"})};

std::mutex searching;
std::atomic<std::uint64_t> searched_at = UINT64_MAX;
bool machine_has_gpu = false, ucx_knows_device = false, is_expected = false;

// Changes whenever a library may have come into use. Without the stub that takes a lock.
std::uint64_t epoch() {
  if (lookups != &no_stub || !machine_has_gpu) return __atomic_load_n(lookups, __ATOMIC_RELAXED);
  std::uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* count) {
        *static_cast<std::uint64_t*>(count) = object->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

bool has_any_of(std::initializer_list<const char*> patterns) {
  return std::ranges::any_of(patterns, [](const char* pattern) {
    glob_t files{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owned(&files, globfree);
    return glob(pattern, 0, nullptr, &files) == 0;
  });
}

bool any_is_loaded() { return std::ranges::any_of(runtimes, &Runtime::is_loaded); }

void search_if_due() {
  const std::uint64_t now = epoch();
  if (now == searched_at.load(std::memory_order_acquire)) return;
  const std::lock_guard guard(searching);
  for (Runtime& runtime : runtimes) runtime.find();
  quiet_at =
      is_expected || machine_has_gpu || ucx_knows_device || any_is_loaded() ? UINT64_MAX : now;
  searched_at = now;
}

}  // namespace

void start(ucg_context_h context) {
  if (const void* count = dlsym(RTLD_DEFAULT, "ucg_stub_lookups"))
    lookups = static_cast<const unsigned*>(count);
  dlerror();
  machine_has_gpu = has_any_of({"/dev/nvidiactl", "/dev/kfd", "/dev/dxg"});
  // The question starts UCP.
  ucx_knows_device = (machine_has_gpu || has_any_of({"/dev/dri/renderD*", "/dev/accel"})) &&
                     libucg.context_has_device_memory(context) != 0;
  searched_at = UINT64_MAX;
  search_if_due();
}

bool has_runtime() {
  search_if_due();
  return ucx_knows_device || any_is_loaded();
}

bool is_possible() {
  return machine_has_gpu || has_runtime() || !loaded_library("libcudart.so").empty();
}

void expect_in_job() {
  const std::lock_guard guard(searching);
  is_expected = true;
  quiet_at = UINT64_MAX;
}

ucs_memory_type_t memory_type_of(const void* address, std::size_t bytes) {
  search_if_due();
  for (const Runtime& runtime : runtimes)
    if (runtime.owns(address)) return runtime.type();
  const bool is_other = ucx_knows_device && !any_is_loaded() &&
                        libucg.context_is_device_memory(runtime::context(), address, bytes) != 0;
  return is_other ? UCS_MEMORY_TYPE_UNKNOWN : UCS_MEMORY_TYPE_HOST;
}

bool copy(ucs_memory_type_t type, void* to, const void* from, std::size_t bytes) {
  const auto* runtime = std::ranges::find(runtimes, type, &Runtime::type);
  return runtime != runtimes.end() && runtime->copy(to, from, bytes);
}

}  // namespace ucg::mpi::device
