#include "ucg/arguments.hpp"

#include <algorithm>

#include "util/error.hpp"
#include "util/hash.hpp"

namespace ucg {

static_assert(collective_count == UCG_COLLECTIVE_LAST &&
              index_of(Collective::exscan) == UCG_EXSCAN);

void Arguments::refuse(const char* why) {
  throw CallError(UCS_ERR_INVALID_PARAM, std::string("invalid collective: ") + why);
}

std::size_t Arguments::check_blocks(const ucg_blocks_t& blocks, const void* buffer, Rank size,
                                    bool packed) const {
  require(blocks.counts != nullptr && (packed || blocks.displacements != nullptr),
          "the counts or displacements of its blocks are missing");
  std::size_t total = 0;
  for (Rank rank = 0; rank < size; ++rank) {
    total += check_count(blocks.counts[rank]);
    require(total < message_bytes_limit, "the count is too large");
  }
  require(total == 0 || buffer != nullptr, "a buffer is null");
  return total;
}

void Arguments::read_blocks(const ucg_collective_params_t& params, Rank rank, Rank size) {
  const CollectiveTraits& traits = traits_of(call.collective);
  if (traits.geometry == Geometry::private_counts &&
      has(params, UCG_COLLECTIVE_PARAM_FIELD_RECEIVED))
    operands.received = params.received;
  if (traits.rooted && rank != operands.root) {
    require(
        check_count(operands.count) == 0 || operands.input != nullptr || operands.output != nullptr,
        "a buffer is null");
    return;
  }
  const auto given = [&params](ucg_collective_params_field field, const ucg_blocks_t& blocks) {
    return has(params, field) ? blocks : ucg_blocks_t{};
  };
  const ucg_blocks_t send = given(UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS, params.send_blocks);
  const ucg_blocks_t receive = given(UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS, params.recv_blocks);

  std::size_t total = 0;
  if (traits.input_per_rank && !(traits.output_per_rank && operands.in_place)) {
    operands.input_blocks = traits.reduces ? ucg_blocks_t{receive.counts, nullptr} : send;
    total = check_blocks(operands.input_blocks, operands.input, size, traits.reduces);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): check_blocks refuses null
    operands.count = operands.input_blocks.counts[rank];
  }
  if (traits.output_per_rank) {
    operands.output_blocks = receive;
    total = check_blocks(receive, operands.output, size, false);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): check_blocks refuses null
    operands.count = receive.counts[rank];
  }
  require(operands.in_place || check_count(operands.count) == 0 ||
              (operands.input != nullptr && operands.output != nullptr) ||
              (traits.input_per_rank && traits.output_per_rank),
          "a buffer is null");
  if (traits.geometry != Geometry::shared_counts) return;
  bytes = call.total = total;
  call.bytes = (call.total + size - 1) / size;
  call.equal_blocks = std::equal(receive.counts + 1, receive.counts + size, receive.counts);
  empty = call.bytes == 0;
  if (call.equal_blocks) return;
  for (Rank block = 0; block < size; ++block)
    signature += hash_combine(block, receive.counts[block] * operands.element_size);
}

std::size_t Arguments::bytes_to(Rank peer) const {
  const CollectiveTraits& traits = traits_of(call.collective);
  const std::size_t* counts =
      (call.in_place ? operands.output_blocks : operands.input_blocks).counts;
  if (counts != nullptr) return counts[peer] * operands.element_size;
  return !traits.input_per_rank && peer == operands.root ? operands.count * operands.element_size
                                                         : 0;
}

std::size_t Arguments::bytes_from(Rank peer) const {
  const CollectiveTraits& traits = traits_of(call.collective);
  const std::size_t* counts = operands.output_blocks.counts;
  if (counts != nullptr) return counts[peer] * operands.element_size;
  return !traits.output_per_rank && peer == operands.root ? operands.count * operands.element_size
                                                          : 0;
}

}  // namespace ucg
