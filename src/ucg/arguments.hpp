// Checks a call's parameters, and sorts out which of them this rank uses.
#pragma once

#include <ucg/ucg.h>

#include <cstdint>

#include "builtin/component.hpp"
#include "select/select.hpp"

namespace ucg {

struct Arguments {
  Arguments() = default;
  // Throws Error, naming the parameter that is wrong.
  Arguments(const ucg_collective_params_t& params, Rank rank, Rank size);

  Operands operands;
  Call call{Collective::barrier};   // the facts that all ranks share
  bool empty = false;               // all ranks know that there is nothing to do
  ucg_type_t type = UCG_TYPE_LAST;  // these two only in a reduction
  ucg_op_t op = UCG_OP_LAST;

 private:
  void read_reduction(const ucg_collective_params_t& params);
  void read_buffers(const ucg_collective_params_t& params, Rank rank);
  void read_blocks(const ucg_collective_params_t& params, Rank rank, Rank size);
};

}  // namespace ucg
