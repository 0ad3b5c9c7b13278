// Lies between the preloaded UCG and the host, and makes this rank what ODD_RANK says.

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

#define NEXT(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

static bool is(std::string_view trait) {
  const char* text = std::getenv("ODD_RANK");
  return text != nullptr && text == trait;
}

[[gnu::visibility("default")]] int PMPI_Init(int* argc, char*** argv) {
  const int code = NEXT(PMPI_Init)(argc, argv);
  if (is("late")) std::this_thread::sleep_for(std::chrono::seconds(3));
  return code;
}

// A host has both names, or UCG takes the next MPI_Init for a profiler's.
[[gnu::visibility("default")]] int MPI_Init(int* argc, char*** argv) {
  return PMPI_Init(argc, argv);
}

[[gnu::visibility("default")]] int PMPI_Iallgather(const void* sendbuf, int sendcount,
                                                   MPI_Datatype sendtype, void* recvbuf,
                                                   int recvcount, MPI_Datatype recvtype,
                                                   MPI_Comm comm, MPI_Request* request) {
  static std::vector<char> swapped;
  if (is("big_endian")) {
    const auto* bytes = static_cast<const char*>(sendbuf);
    swapped.assign(bytes, bytes + sendcount);
    constexpr int word = sizeof(uint64_t);
    for (int end = word; end <= sendcount; end += word)
      std::reverse(swapped.begin() + end - word, swapped.begin() + end);
    sendbuf = swapped.data();
  }
  return NEXT(PMPI_Iallgather)(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm,
                               request);
}
