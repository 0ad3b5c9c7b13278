#include "ucg/arguments.hpp"

#include <algorithm>
#include <numeric>

#include "transport/error.hpp"

namespace ucg {

static_assert(collective_count == UCG_COLLECTIVE_LAST &&
              index_of(Collective::exscan) == UCG_EXSCAN);

void Arguments::refuse(const char* why) {
  throw Error(UCS_ERR_INVALID_PARAM, std::string("invalid collective: ") + why);
}

std::size_t Arguments::check_blocks(const ucg_blocks_t& blocks, const void* buffer, Rank size,
                                    bool packed) {
  require(blocks.counts != nullptr && (packed || blocks.displacements != nullptr),
          "the counts or displacements of its blocks are missing");
  const std::size_t total = std::reduce(blocks.counts, blocks.counts + size);
  require(total == 0 || buffer != nullptr, "a buffer is null");
  return total;
}

void Arguments::read_blocks(const ucg_collective_params_t& params, Rank rank, Rank size) {
  const CollectiveTraits& traits = traits_of(call.collective);
  if (traits.rooted && rank != operands.root) return;
  const auto given = [&params](ucg_collective_params_field field, const ucg_blocks_t& blocks) {
    return has(params, field) ? blocks : ucg_blocks_t{};
  };
  const ucg_blocks_t send = given(UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS, params.send_blocks);
  const ucg_blocks_t receive = given(UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS, params.recv_blocks);

  std::size_t total = 0;
  if (traits.input_per_rank && !(traits.output_per_rank && operands.in_place)) {
    operands.input_blocks = traits.reduces ? ucg_blocks_t{receive.counts, nullptr} : send;
    total = check_blocks(operands.input_blocks, operands.input, size, traits.reduces);
    operands.count = operands.input_blocks.counts[rank];
  }
  if (traits.output_per_rank) {
    operands.output_blocks = receive;
    total = check_blocks(receive, operands.output, size, false);
    operands.count = receive.counts[rank];
  }
  if (traits.geometry == Geometry::shared_counts) {
    call.total = total * operands.element_size;
    call.bytes = (call.total + size - 1) / size;
    call.equal_blocks = std::equal(receive.counts + 1, receive.counts + size, receive.counts);
    empty = call.bytes == 0;
  }
}

}  // namespace ucg
