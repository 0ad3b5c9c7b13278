// MPI's interface, in place of any one library's mpi.h. The code that includes it is compiled once
// for each ABI, is linked to no MPI, and reaches the one that the program has loaded through these
// pointers. They are always the library's own functions, and never a profiler's or UCG's.
#pragma once

#include <cstdint>
#include <string>

#include "mpi/abi/constants.h"
#include "mpi/abi/functions.hpp"
#include "mpi/abi/interposed.h"
#include "util/library.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming, performance-no-int-to-ptr)
#if defined(UCG_ABI_MPICH)
#define UCG_OF_ABI(mpich, openmpi, standard) mpich
#define UCG_HANDLE_TYPE(name, openmpi) enum class name : std::uint32_t {};
#elif defined(UCG_ABI_OPENMPI)
#define UCG_OF_ABI(mpich, openmpi, standard) openmpi
#define UCG_HANDLE_TYPE(name, openmpi) using name = struct openmpi*;
#else
#define UCG_OF_ABI(mpich, openmpi, standard) standard
#define UCG_HANDLE_TYPE(name, openmpi) enum class name : std::uintptr_t {};
#endif

// So that none of these has the symbol of the real thing.
inline namespace ucg_abi {

UCG_HANDLE_TYPE(MPI_Comm, ompi_communicator_t)
UCG_HANDLE_TYPE(MPI_Datatype, ompi_datatype_t)
UCG_HANDLE_TYPE(MPI_Errhandler, ompi_errhandler_t)
UCG_HANDLE_TYPE(MPI_Group, ompi_group_t)
UCG_HANDLE_TYPE(MPI_Info, ompi_info_t)
UCG_HANDLE_TYPE(MPI_Op, ompi_op_t)
UCG_HANDLE_TYPE(MPI_Request, ompi_request_t)
UCG_HANDLE_TYPE(MPI_Session, ompi_instance_t)
UCG_HANDLE_TYPE(MPI_Win, ompi_win_t)
using MPI_T_enum = struct ControlEnumeration*;
using MPI_T_cvar_handle = struct ControlHandle*;
using MPI_Aint = std::intptr_t;
using MPI_Count = std::int64_t;

struct MPI_Status {
#ifdef UCG_ABI_MPICH
  int count_low, count_high;
#endif
  int MPI_SOURCE, MPI_TAG, MPI_ERROR;  // Only the library makes one, since it may be longer.
};

template <class Handle>
using CopyAttribute = int(Handle, int keyval, void* state, void* value, void* copy, int* is_copied);
template <class Handle>
using DeleteAttribute = int(Handle, int keyval, void* value, void* state);

#ifdef UCG_ABI_OPENMPI
#define UCG_HANDLE(Type, name, mpich, openmpi, standard) inline Type name = nullptr;
#else
#define UCG_HANDLE(Type, name, ...) inline constexpr Type name{UCG_OF_ABI(__VA_ARGS__)};
#endif
UCG_MPI_HANDLES(UCG_HANDLE)
#undef UCG_HANDLE

#define UCG_INTEGER(name, ...) inline constexpr int name = UCG_OF_ABI(__VA_ARGS__);
UCG_MPI_INTEGERS(UCG_INTEGER)
#undef UCG_INTEGER

#define UCG_ADDRESS(Type, name, ...) \
  static Type const name = reinterpret_cast<Type>(std::intptr_t{UCG_OF_ABI(__VA_ARGS__)});
UCG_MPI_ADDRESSES(UCG_ADDRESS)
#undef UCG_ADDRESS

// Null if the library lacks it.
#define UCG_FUNCTION(name, parameters, ...) inline int(*PMPI_##name) parameters = nullptr;
UCG_REQUIRED_FUNCTIONS UCG_OPTIONAL_FUNCTIONS UCG_INTERPOSED_FUNCTIONS
#undef UCG_FUNCTION

}  // namespace ucg_abi
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming, performance-no-int-to-ptr)

namespace ucg::mpi {

enum class Abi : std::uint8_t { mpich, openmpi, standard };
inline constexpr Abi abi = Abi::UCG_OF_ABI(mpich, openmpi, standard);

// Comes before all else. Throws std::runtime_error if the library lacks what UCG needs.
void bind_library(void* library);
void* bound_library();

// One that only some libraries have, or null.
template <class Function>
Function* host_function(const char* name) {
  return function_in<Function>(bound_library(), name);
}

std::string library_path();
// The first line of MPI_Get_library_version.
std::string library_version();

// As MPI_COMM_NULL_COPY_FN and its kin.
template <class Handle>
int never_copy(Handle /*object*/, int /*keyval*/, void* /*state*/, void* /*value*/, void* /*copy*/,
               int* is_copied) {
  *is_copied = 0;
  return MPI_SUCCESS;
}

}  // namespace ucg::mpi
