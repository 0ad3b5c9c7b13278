// An adapter holds one MPI's handles and struct layouts, so under another it would crash.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

struct Release {
  const char* name;
  int major = 0, minor = 0;

  bool operator==(const Release& other) const {
    return std::strcmp(name, other.name) == 0 && major == other.major && minor == other.minor;
  }
};

#ifdef OPEN_MPI
constexpr Release built_for{"Open MPI", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION};
#else
constexpr Release built_for{"MPICH", MPICH_NUMVERSION / 10000000, MPICH_NUMVERSION / 100000 % 100};
#endif

// Vendors' builds have banners of their own, and get the benefit of the doubt.
Release loaded_release() {
  constexpr std::size_t longest_banner = 8192;  // MPICH's
  std::array<char, std::max<std::size_t>(longest_banner, MPI_MAX_LIBRARY_VERSION_STRING)> banner{};
  int length = 0;
  PMPI_Get_library_version(banner.data(), &length);
  int major = 0;
  int minor = 0;
  if (std::sscanf(banner.data(), "Open MPI v%4d.%4d", &major, &minor) == 2)
    return {"Open MPI", major, minor};
  if (std::sscanf(banner.data(), "MPICH Version: %4d.%4d", &major, &minor) == 2)
    return {"MPICH", major, minor};
  return built_for;
}

[[gnu::constructor]] void refuse_another_mpi() {
  const Release loaded = loaded_release();
  if (loaded == built_for) return;
  std::fprintf(stderr,
               "UCG: this adapter was built for %s %d.%d, but %s %d.%d is loaded; build one for "
               "that MPI with 'meson setup build -Dmpi=PREFIX'\n",
               built_for.name, built_for.major, built_for.minor, loaded.name, loaded.major,
               loaded.minor);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace
