// A call's checked arguments. Buffers that it does not use on this rank are null.
#pragma once

#include <ucg/ucg.h>

#include <cstddef>
#include <cstdint>

#include "algorithms/schedule.hpp"
#include "datatype/handle.hpp"
#include "datatype/region.hpp"
#include "reduce/half_kernels.hpp"
#include "reduce/kernels.hpp"
#include "reduce/padded_pairs.hpp"

namespace ucg {

// Of one buffer. Null stands for no gaps.
struct Datatypes {
  const Datatype* of_block(std::uint32_t block) const {
    return each != nullptr ? each[block] : all;
  }

  const Datatype* all = nullptr;
  const ucg_datatype_h* each = nullptr;  // by block, where blocks have displacements
};

struct Operands {
  // Elements up to this long fit any fragment.
  static constexpr std::size_t longest_grain = 256;

  // What the fragments of a message keep whole, so that each can be folded where it lies.
  std::size_t grain() const {
    return traits_of(collective).reduces && element_size <= longest_grain ? element_size : 1;
  }
  bool folds_fragments() const {
    return kernel != nullptr || (user_op_keeps_lock && element_size <= longest_grain);
  }
  bool sends_empty_blocks() const { return collective == Collective::barrier || to_neighbors; }
  [[gnu::always_inline]] bool has_datatypes() const {
    return input_types.all != nullptr || output_types.all != nullptr ||
           input_types.each != nullptr || output_types.each != nullptr;
  }

  // The input or the output from its beginning, with no size. The input is never written.
  Region start_of(Buffer buffer) const {
    return buffer == Buffer::input ? Region{const_cast<std::byte*>(input), 0, input_types.all}
                                   : Region{output, 0, output_types.all};
  }
  // Of a buffer that has displacements, or else just one block.
  Region displaced_block(Buffer buffer, std::uint32_t block) const {
    const bool is_input = buffer == Buffer::input;
    const ucg_blocks_t& blocks = is_input ? input_blocks : output_blocks;
    const Region start = start_of(buffer);
    if (blocks.counts == nullptr) return {start.address, count * element_size, start.type};
    if (blocks.counts[block] == 0) return {};
    return {start.address + (blocks.displacements[block] * static_cast<ptrdiff_t>(element_size)),
            blocks.counts[block] * element_size,
            (is_input ? input_types : output_types).of_block(block)};
  }

  Collective collective = Collective::barrier;
  bool in_place = false;
  bool is_blocking = false;   // so peers may count on this rank to go on
  bool to_neighbors = false;  // blocks belong to edges
  // Nothing else of the context moves while the op runs, so a fragment stays where it is.
  bool user_op_keeps_lock = false;
  Rank root = 0;
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  std::size_t count = 0;  // of the vector, or of this rank's block
  std::size_t element_size = 1;
  ucg_blocks_t input_blocks{}, output_blocks{};  // where the lengths of blocks vary
  Datatypes input_types, output_types;
  std::size_t* received = nullptr;  // if asked for: gets the bytes in each block
  Kernel kernel = nullptr;
  const Accumulator* accumulator = nullptr;  // for the folds of several operands
  ucg_type_t averaged = UCG_TYPE_LAST;       // the type, if the op is UCG_OP_AVG
  PairKernel pair_kernel = nullptr;          // if every datatype is that of one padded pair
  ucg_user_op_t user_op{};                   // if there is no kernel
};

}  // namespace ucg
