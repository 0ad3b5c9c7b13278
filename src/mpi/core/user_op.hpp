// A user's op, applied to the engine's packed elements. The user's function sees its own datatype,
// laid out as that type says.
#pragma once

#include <ucg/ucg.h>

#include "mpi/core/datatype.hpp"
#include "util/storage.hpp"

namespace ucg::mpi {

class UserOp {
 public:
  // The result refers to this object. `count` bounds the elements of one combination.
  ucg_user_op_t bind(MPI_Op op, const Datatype& type, MPI_Count count);

  // The first failure since the last call, as an MPI error code.
  int take_error();

  size_t memory() const { return scratch_.capacity(); }

 private:
  void combine(const void* left, void* right, MPI_Count count) const;

  MPI_Op op_ = {};
  const Datatype* type_ = nullptr;
  MPI_Count run_ = 0;  // elements a call of the function
  Storage scratch_;
  void* laid_out_left_ = nullptr;
  void* laid_out_right_ = nullptr;
  int error_ = MPI_SUCCESS;
};

}  // namespace ucg::mpi
