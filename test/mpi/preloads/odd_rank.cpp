// Comes before the stub, and gives the adapter host functions that make this rank what ODD_RANK
// says.

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace {

decltype(&MPI_Init) host_init;
decltype(&MPI_Iallgather) host_iallgather;

int init_late(int* argc, char*** argv) {
  const int code = host_init(argc, argv);
  std::this_thread::sleep_for(std::chrono::seconds(3));
  return code;
}

int iallgather_big_endian(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
                          int recvcount, MPI_Datatype recvtype, MPI_Comm comm,
                          MPI_Request* request) {
  static std::vector<char> swapped;
  const auto* bytes = static_cast<const char*>(sendbuf);
  swapped.assign(bytes, bytes + sendcount);
  constexpr int word = sizeof(uint64_t);
  for (int end = word; end <= sendcount; end += word)
    std::reverse(swapped.begin() + end - word, swapped.begin() + end);
  return host_iallgather(swapped.data(), sendcount, sendtype, recvbuf, recvcount, recvtype, comm,
                         request);
}

template <class Function>
void* wrap(Function*& host, void* found, Function* odd) {
  host = reinterpret_cast<Function*>(found);
  return reinterpret_cast<void*>(odd);
}

[[gnu::noinline]] void* odd_function(decltype(&dlsym) next, void* handle, std::string_view name) {
  const char* text = std::getenv("ODD_RANK");
  const std::string_view trait = text != nullptr ? text : "";
  if (trait == "late" && name == "PMPI_Init")
    return wrap(host_init, next(handle, "PMPI_Init"), init_late);
  if (trait == "big_endian" && name == "PMPI_Iallgather")
    return wrap(host_iallgather, next(handle, "PMPI_Iallgather"), iallgather_big_endian);
  return nullptr;
}

}  // namespace

[[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) noexcept {
  static decltype(&dlsym) next = nullptr;
  if (next == nullptr) {
    const auto real = reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
    next = reinterpret_cast<decltype(&dlsym)>(real(RTLD_NEXT, "dlsym"));
  }
  void* odd = handle != RTLD_NEXT ? odd_function(next, handle, name) : nullptr;
  return odd != nullptr ? odd : next(handle, name);
}
