#include "ucg/arguments.hpp"

#include <numeric>
#include <span>

#include "transport/error.hpp"

namespace ucg {
namespace {

static_assert(collective_count == UCG_COLLECTIVE_LAST &&
              index_of(Collective::exscan) == UCG_EXSCAN);

[[noreturn, gnu::cold]] void refuse(const char* why) {
  throw Error(UCS_ERR_INVALID_PARAM, std::string("invalid collective: ") + why);
}

void require(bool condition, const char* why) {
  if (!condition) [[unlikely]]
    refuse(why);
}

bool has(const ucg_collective_params_t& params, ucg_collective_params_field field) {
  return (params.field_mask & field) != 0;
}

// C lets an enum hold any int.
template <typename Enum>
bool is_below(const Enum& value, Enum limit) {
  return static_cast<unsigned>(value) < static_cast<unsigned>(limit);
}

std::size_t element_size_of(const ucg_collective_params_t& params) {
  require(is_below(params.type, UCG_TYPE_LAST), "there is no such type");
  if (params.type != UCG_TYPE_OPAQUE) return type_sizes[params.type];
  require(has(params, UCG_COLLECTIVE_PARAM_FIELD_TYPE_SIZE), "an opaque type needs type_size");
  return params.type_size;
}

// Returns the blocks' total count.
std::size_t check_blocks(const ucg_blocks_t& blocks, const void* buffer, Rank size, bool packed) {
  require(blocks.counts != nullptr && (packed || blocks.displacements != nullptr),
          "the counts or displacements of its blocks are missing");
  const std::size_t total = std::reduce(blocks.counts, blocks.counts + size);
  require(total == 0 || buffer != nullptr, "a buffer is null");
  return total;
}

}  // namespace

Arguments::Arguments(const ucg_collective_params_t& params, Rank rank, Rank size) {
  require(is_below(params.collective, UCG_COLLECTIVE_LAST), "there is no such collective");
  operands.collective = call.collective = static_cast<Collective>(params.collective);
  const CollectiveTraits& traits = traits_of(call.collective);
  if (traits.geometry == Geometry::none) return;

  require(has(params, UCG_COLLECTIVE_PARAM_FIELD_DATA), "its buffers, count and type are missing");
  operands.element_size = element_size_of(params);
  operands.count = params.count;
  if (traits.rooted && has(params, UCG_COLLECTIVE_PARAM_FIELD_ROOT)) operands.root = params.root;
  require(operands.root < size, "the root is not a member");
  if (traits.reduces) read_reduction(params);
  read_buffers(params, rank);

  if (traits.geometry == Geometry::split || traits.geometry == Geometry::equal) {
    require(!__builtin_mul_overflow(operands.count, operands.element_size, &call.bytes),
            "the count is too large");
    empty = call.bytes == 0;
  } else {
    read_blocks(params, rank, size);
  }
}

void Arguments::read_reduction(const ucg_collective_params_t& params) {
  require(has(params, UCG_COLLECTIVE_PARAM_FIELD_OP) && is_below(params.op, UCG_OP_LAST),
          "a reduction needs an op");
  type = params.type;
  op = params.op;
  call.element_size = operands.element_size;
  if (op == UCG_OP_USER) {
    require(has(params, UCG_COLLECTIVE_PARAM_FIELD_USER_OP) && params.user_op.combine != nullptr,
            "UCG_OP_USER needs user_op");
    operands.user_op = params.user_op;
    call.commutative = params.user_op.commutative != 0;
  } else {
    operands.kernel = find_kernel(type, op);
    require(operands.kernel != nullptr, "the op does not apply to the type");
  }
}

void Arguments::read_buffers(const ucg_collective_params_t& params, Rank rank) {
  const Collective collective = call.collective;
  const CollectiveTraits& traits = traits_of(collective);
  const bool off_root = traits.rooted && rank != operands.root;
  const bool scatters = traits.input_per_rank && !traits.output_per_rank;
  operands.in_place = has(params, UCG_COLLECTIVE_PARAM_FIELD_FLAGS) && !off_root &&
                      (params.flags & UCG_COLLECTIVE_FLAG_IN_PLACE) != 0 &&
                      collective != Collective::bcast;

  const bool uses_input =
      collective != Collective::bcast && (scatters ? !off_root : !operands.in_place);
  const bool uses_output =
      scatters ? !operands.in_place : !off_root || collective == Collective::bcast;
  if (uses_input)
    operands.input = static_cast<const std::byte*>(
        operands.in_place && traits.reduces ? params.recv_buffer : params.send_buffer);
  if (uses_output) operands.output = static_cast<std::byte*>(params.recv_buffer);

  if (traits.geometry == Geometry::split || traits.geometry == Geometry::equal) {
    const bool may_lack_output = collective == Collective::exscan && rank == 0 && uses_input;
    require(operands.count == 0 || operands.element_size == 0 ||
                ((!uses_input || operands.input != nullptr) &&
                 (!uses_output || operands.output != nullptr || may_lack_output)),
            "a buffer is null");
  }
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
    call.bytes = (total * operands.element_size + size - 1) / size;
    empty = call.bytes == 0;
  }
}

}  // namespace ucg
