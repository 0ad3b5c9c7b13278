#include "ucg/arguments.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "util/error.hpp"
#include "util/hash.hpp"

namespace ucg {
namespace {

Rank blocks_of(const std::vector<Edge>& edges) {
  return edges.empty() ? 0 : std::ranges::max(edges, {}, &Edge::block).block + 1;
}

// At least one for any edge, since even an empty block is sent.
std::size_t bytes_on_edges(const std::vector<Edge>& edges, Rank peer, const Operands& operands,
                           Buffer buffer) {
  std::size_t bytes = 0;
  for (const Edge& edge : edges)
    if (edge.peer == peer)
      bytes += std::max<std::size_t>(operands.displaced_block(buffer, edge.block).size, 1);
  return bytes;
}

// A value and then its index, each in one piece.
bool is_one_pair(const Datatype* type, std::size_t element_size) {
  if (type == nullptr) return true;
  const std::span runs = type->runs();
  return type->size() == element_size && type->pieces() == runs.size() &&
         (runs.size() == 1 || (runs.size() == 2 && runs.back().bytes == sizeof(std::int32_t)));
}

}  // namespace

static_assert(collective_count == UCG_COLLECTIVE_LAST &&
              index_of(Collective::exscan) == UCG_EXSCAN);

Arguments::Arguments(const ucg_collective_params_t& params, const Neighbors& its_neighbors)
    : neighbors(&its_neighbors) {
  call.collective = collective_of(params);
  const CollectiveTraits& traits = traits_of(call.collective);
  require(traits.output_per_rank && !traits.rooted, "it has no form for neighbours");
  require((params.flags & UCG_COLLECTIVE_FLAG_IN_PLACE) == 0, "neighbours are never in place");
  require(has(params, UCG_COLLECTIVE_PARAM_FIELD_DATA), "its buffers, count and type are missing");
  operands = {.collective = Collective::alltoallv,
              .to_neighbors = true,
              .input = static_cast<const std::byte*>(params.send_buffer),
              .output = static_cast<std::byte*>(params.recv_buffer),
              .element_size = element_size_of(params)};
  if (has(params, UCG_COLLECTIVE_PARAM_FIELD_RECEIVED)) operands.received = params.received;
  if (!neighbors->incoming.empty()) {
    if (has(params, UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS))
      operands.output_blocks = params.recv_blocks;
    check_blocks(operands.output_blocks, operands.output, blocks_of(neighbors->incoming), false);
  }
  if (!neighbors->outgoing.empty() && traits.input_per_rank) {
    if (has(params, UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS))
      operands.input_blocks = params.send_blocks;
    check_blocks(operands.input_blocks, operands.input, blocks_of(neighbors->outgoing), false);
  } else if (!neighbors->outgoing.empty()) {
    operands.count = params.count;
    require(check_count(params.count) == 0 || operands.input != nullptr, "a buffer is null");
  }
}

Arguments::Arguments(const ucg_message_params_t& params, bool is_send, Rank rank, Rank size) {
  const auto demand = [](bool condition, const char* why) {
    if (!condition) throw Error(UCS_ERR_INVALID_PARAM, std::string("invalid message: ") + why);
  };
  demand(params.peer < size ? params.peer != rank
                            : params.peer == UCG_ANY_MEMBER && !is_send && size > 1,
         "its peer is not another member");
  demand(params.bytes < message_bytes_limit, "it is too long");
  demand(params.bytes == 0 || params.buffer != nullptr, "its buffer is null");
  call.collective = Collective::alltoallv;
  operands = {.collective = call.collective, .to_neighbors = true, .count = params.bytes};
  auto* const buffer = static_cast<std::byte*>(params.buffer);
  is_send ? operands.input = buffer : operands.output = buffer;
  if ((params.field_mask & UCG_MESSAGE_PARAM_FIELD_DATATYPE) != 0)
    (is_send ? operands.input_types : operands.output_types).all = params.datatype;
  if ((params.field_mask & UCG_MESSAGE_PARAM_FIELD_TIMEOUT) != 0)
    timeout = duration_of(params.timeout_ns);
}

void Arguments::refuse(const char* why) {
  throw CallError(UCS_ERR_INVALID_PARAM, std::string("invalid collective: ") + why);
}

std::size_t Arguments::check_blocks(const ucg_blocks_t& blocks, const void* buffer, Rank size,
                                    bool packed) const {
  require(blocks.counts != nullptr && (packed || blocks.displacements != nullptr),
          "the counts or displacements of its blocks are missing");
  // No sum of so many counts overflows before one of them has been found too large.
  std::size_t elements = 0;
  std::size_t bits = 0;
  for (Rank rank = 0; rank < size; ++rank) {
    elements += blocks.counts[rank];
    bits |= blocks.counts[rank] | elements;
  }
  require(bits < message_bytes_limit, "the count is too large");
  const std::size_t total = check_count(elements);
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
  empty = call.bytes == 0;
  const std::size_t most =
      std::ranges::max(std::span(receive.counts, size)) * operands.element_size;
  call.equal_blocks = most == call.bytes && total % size == 0;
  if (call.equal_blocks) return;
  call.largest = std::bit_ceil(most);
  for (Rank block = 0; block < size; ++block)
    signature += hash_combine(block, receive.counts[block] * operands.element_size);
}

void Arguments::read_datatypes(const ucg_collective_params_t& params) {
  Datatypes& input = operands.input_types;
  Datatypes& output = operands.output_types;
  if (has(params, UCG_COLLECTIVE_PARAM_FIELD_DATATYPES)) {
    const bool reduces_in_place = operands.in_place && traits_of(call.collective).reduces;
    if (operands.input != nullptr)
      input.all = reduces_in_place ? params.recv_datatype : params.send_datatype;
    if (operands.output != nullptr) output.all = params.recv_datatype;
  }
  if (has(params, UCG_COLLECTIVE_PARAM_FIELD_BLOCK_DATATYPES)) {
    if (operands.input_blocks.displacements != nullptr) input.each = params.send_datatypes;
    if (operands.output_blocks.displacements != nullptr) output.each = params.recv_datatypes;
  }
  if (operands.kernel != nullptr && is_one_pair(input.all, operands.element_size) &&
      is_one_pair(output.all, operands.element_size))
    operands.pair_kernel = find_pair_kernel(type, op);
}

std::size_t Arguments::own_bytes(Rank size) const {
  const CollectiveTraits& traits = traits_of(call.collective);
  if (traits.geometry == Geometry::equal && (traits.input_per_rank || traits.output_per_rank))
    return bytes * size;
  if (traits.geometry != Geometry::private_counts) return bytes;
  const auto elements = [this](const ucg_blocks_t& blocks, Rank count) {
    return blocks.counts != nullptr ? std::reduce(blocks.counts, blocks.counts + count)
                                    : operands.count;
  };
  const bool has_edges = neighbors != nullptr;
  return operands.element_size *
         std::max(
             elements(operands.input_blocks, has_edges ? blocks_of(neighbors->outgoing) : size),
             elements(operands.output_blocks, has_edges ? blocks_of(neighbors->incoming) : size));
}

std::size_t Arguments::bytes_to(Rank peer) const {
  if (neighbors != nullptr)
    return bytes_on_edges(neighbors->outgoing, peer, operands, Buffer::input);
  const CollectiveTraits& traits = traits_of(call.collective);
  const std::size_t* counts =
      (call.in_place ? operands.output_blocks : operands.input_blocks).counts;
  if (counts != nullptr) return counts[peer] * operands.element_size;
  return !traits.input_per_rank && peer == operands.root ? operands.count * operands.element_size
                                                         : 0;
}

std::size_t Arguments::bytes_from(Rank peer) const {
  if (neighbors != nullptr)
    return bytes_on_edges(neighbors->incoming, peer, operands, Buffer::output);
  const CollectiveTraits& traits = traits_of(call.collective);
  const std::size_t* counts = operands.output_blocks.counts;
  if (counts != nullptr) return counts[peer] * operands.element_size;
  return !traits.output_per_rank && peer == operands.root ? operands.count * operands.element_size
                                                          : 0;
}

}  // namespace ucg
