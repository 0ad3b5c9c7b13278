// Failures inside the core are exceptions, which become MPI error codes at its edge.
#pragma once

#include <ucg/ucg.h>

#include <exception>
#include <new>

#include "mpi/abi/mpi.hpp"
#include "mpi/core/call.hpp"

namespace ucg::mpi {

struct MpiError : std::exception {
  explicit MpiError(int error_code) : code(error_code) {}
  int code;
};

inline void check(int code) {
  if (code != MPI_SUCCESS) throw MpiError(code);
}

inline void require(bool condition, int error_code) {
  if (!condition) throw MpiError(error_code);
}

inline int to_mpi(ucs_status_t status) {
  if (status == UCS_OK) [[likely]]
    return MPI_SUCCESS;
  switch (status) {
    case UCG_ERR_HOST: return to_host;
    case UCS_ERR_INVALID_PARAM: return MPI_ERR_ARG;
    case UCS_ERR_NO_MEMORY: return MPI_ERR_NO_MEM;
    case UCS_ERR_MESSAGE_TRUNCATED: return MPI_ERR_TRUNCATE;
    default: return MPI_ERR_OTHER;
  }
}

// Runs `work` and returns the code of what it threw, if anything.
template <class Work>
int guarded(const Work& work) noexcept {
  try {
    work();
    return MPI_SUCCESS;
  } catch (const MpiError& error) {
    return error.code;
  } catch (const std::bad_alloc&) {
    return MPI_ERR_NO_MEM;
  } catch (...) {
    return MPI_ERR_INTERN;
  }
}

}  // namespace ucg::mpi
