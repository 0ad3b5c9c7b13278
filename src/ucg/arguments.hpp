// Checks a call's parameters, and sorts out which of them this rank uses.
#pragma once

#include <ucg/ucg.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "algorithms/neighbors.hpp"
#include "builtin/module.hpp"
#include "select/select.hpp"
#include "ucg/report/profile.hpp"

namespace ucg {

struct Arguments {
  // Throws CallError if there is none.
  static Collective collective_of(const ucg_collective_params_t& params);

  Arguments() = default;
  // Throws CallError, naming the parameter that is wrong.
  Arguments(Collective collective, const ucg_collective_params_t& params, Rank rank, Rank size);
  // Of a call with UCG_COLLECTIVE_FLAG_NEIGHBORS. Its operands are those of an Alltoallv.
  Arguments(const ucg_collective_params_t& params, const Neighbors& its_neighbors);
  // Of a message, which is an Alltoallv along one edge.
  Arguments(const ucg_message_params_t& params, bool is_send, Rank rank, Rank size);

  static bool is_to_neighbors(const ucg_collective_params_t& params) {
    return has(params, UCG_COLLECTIVE_PARAM_FIELD_FLAGS) &&
           (params.flags & UCG_COLLECTIVE_FLAG_NEIGHBORS) != 0;
  }
  // With equal blocks, no datatypes, no neighbours, and if it reduces, one of MPI's ops on
  // a type that needs no accumulator.
  [[gnu::always_inline]] static bool is_plain(Collective collective,
                                              const ucg_collective_params_t& params) {
    const CollectiveTraits& traits = traits_of(collective);
    return traits.geometry != Geometry::shared_counts &&
           traits.geometry != Geometry::private_counts && !has_datatypes(params) &&
           !is_to_neighbors(params) &&
           (!traits.reduces ||
            (has(params, UCG_COLLECTIVE_PARAM_FIELD_OP) &&
             has(params, UCG_COLLECTIVE_PARAM_FIELD_DATA) && is_below(params.op, UCG_OP_USER) &&
             is_below(params.type, UCG_TYPE_OPAQUE)));
  }
  static bool has_datatypes(const ucg_collective_params_t& params) {
    return (params.field_mask & (UCG_COLLECTIVE_PARAM_FIELD_DATATYPES |
                                 UCG_COLLECTIVE_PARAM_FIELD_BLOCK_DATATYPES)) != 0;
  }

  // After a constructor, which leaves them out so that a plain call pays nothing for them.
  void read_datatypes(const ucg_collective_params_t& params);

  void read_timeout(const ucg_collective_params_t& params) {
    if (has(params, UCG_COLLECTIVE_PARAM_FIELD_TIMEOUT)) timeout = duration_of(params.timeout_ns);
  }
  static std::chrono::nanoseconds duration_of(std::uint64_t nanoseconds) {
    return std::chrono::nanoseconds(std::min<std::uint64_t>(nanoseconds, INT64_MAX));
  }

  // For the report.
  Sample sample(Rank rank, Rank size, bool in_background) const {
    const bool is_private = traits_of(operands.collective).geometry == Geometry::private_counts;
    return sample_of(is_private ? mean_block(rank, size) : call.bytes, in_background);
  }
  [[gnu::always_inline]] Sample sample_of(std::uint64_t its_bytes, bool in_background) const {
    return {its_bytes,
            call.collective,
            neighbors != nullptr,
            operands.has_datatypes(),
            in_background,
            static_cast<std::uint8_t>(type),
            static_cast<std::uint8_t>(op)};
  }
  std::uint64_t mean_block(Rank rank, Rank size) const;
  // About how much this rank's buffers hold.
  std::size_t own_bytes(Rank size) const;
  // Only where counts are private.
  std::size_t bytes_to(Rank peer) const;
  std::size_t bytes_from(Rank peer) const;

  Operands operands{};
  std::uint64_t bytes = 0;  // for the Header: of the vector, of a block, or of all shared counts
  std::uint32_t signature = 0;      // of the root and the shared counts
  Call call{Collective::barrier};   // the facts that all ranks share
  bool empty = false;               // all ranks know that there is nothing to do
  ucg_type_t type = UCG_TYPE_LAST;  // these two only in a reduction
  ucg_op_t op = UCG_OP_LAST;
  ucs_memory_type_t memory_type = UCS_MEMORY_TYPE_HOST;
  const Neighbors* neighbors = nullptr;
  std::chrono::nanoseconds timeout{0};  // 0: none

 private:
  [[noreturn, gnu::cold]] static void refuse(const char* why);
  static void require(bool condition, const char* why) {
    if (!condition) [[unlikely]]
      refuse(why);
  }

  static bool has(const ucg_collective_params_t& params, ucg_collective_params_field field) {
    return (params.field_mask & field) != 0;
  }

  // C lets an enum hold any int.
  template <typename Enum>
  static bool is_below(const Enum& value, Enum limit) {
    return static_cast<unsigned>(value) < static_cast<unsigned>(limit);
  }

  [[gnu::always_inline]] static std::size_t element_size_of(const ucg_collective_params_t& params) {
    require(is_below(params.type, UCG_TYPE_LAST), "there is no such type");
    if (params.type != UCG_TYPE_OPAQUE) return type_sizes[params.type];
    require(has(params, UCG_COLLECTIVE_PARAM_FIELD_TYPE_SIZE), "an opaque type needs type_size");
    return params.type_size;
  }

  // Returns the bytes of so many elements.
  std::size_t check_count(std::size_t count) const {
    std::size_t product = 0;
    require(!__builtin_mul_overflow(count, operands.element_size, &product) &&
                product < message_bytes_limit,
            "the count is too large");
    return product;
  }
  // Returns the bytes of them all.
  std::size_t check_blocks(const ucg_blocks_t& blocks, const void* buffer, Rank size,
                           bool packed) const;

  void read_reduction(const ucg_collective_params_t& params);
  void read_buffers(Collective collective, const ucg_collective_params_t& params, Rank rank);
  void read_blocks(const ucg_collective_params_t& params, Rank rank, Rank size);
};

// These are inline so that a caller who knows the collective keeps only the lines for it.

inline Collective Arguments::collective_of(const ucg_collective_params_t& params) {
  require(is_below(params.collective, UCG_COLLECTIVE_LAST), "there is no such collective");
  return static_cast<Collective>(params.collective);
}

[[gnu::always_inline]] inline Arguments::Arguments(Collective collective,
                                                   const ucg_collective_params_t& params, Rank rank,
                                                   Rank size) {
  operands.collective = call.collective = collective;
  const CollectiveTraits& traits = traits_of(collective);
  if (traits.geometry == Geometry::none) return;

  require(has(params, UCG_COLLECTIVE_PARAM_FIELD_DATA), "its buffers, count and type are missing");
  operands.element_size = element_size_of(params);
  operands.count = params.count;
  if (traits.rooted && has(params, UCG_COLLECTIVE_PARAM_FIELD_ROOT)) operands.root = params.root;
  require(operands.root < size, "the root is not a member");
  signature = operands.root;
  if (traits.reduces) read_reduction(params);
  read_buffers(collective, params, rank);

  if (traits.geometry == Geometry::split || traits.geometry == Geometry::equal) {
    bytes = call.bytes = check_count(operands.count);
    empty = call.bytes == 0;
  } else {
    read_blocks(params, rank, size);
  }
}

[[gnu::always_inline]] inline void Arguments::read_reduction(
    const ucg_collective_params_t& params) {
  require(has(params, UCG_COLLECTIVE_PARAM_FIELD_OP) && is_below(params.op, UCG_OP_LAST),
          "a reduction needs an op");
  type = params.type;
  op = params.op;
  call.element_size = operands.element_size;
  if (op == UCG_OP_USER) {
    require(has(params, UCG_COLLECTIVE_PARAM_FIELD_USER_OP) && params.user_op.combine != nullptr,
            "UCG_OP_USER needs user_op");
    operands.user_op = params.user_op;
    call.predefined_op = false;
    call.commutative = params.user_op.commutative != 0;
  } else {
    operands.kernel = find_kernel(type, op);
    require(operands.kernel != nullptr, "the op does not apply to the type");
    if (is_half(type)) operands.accumulator = find_accumulator(type, op);
    call.rounds_to_half = operands.accumulator != nullptr;
    if (op == UCG_OP_AVG) operands.averaged = type;
    require(op != UCG_OP_AVG ||
                (call.collective != Collective::scan && call.collective != Collective::exscan),
            "a scan has no average");
  }
}

[[gnu::always_inline]] inline void Arguments::read_buffers(Collective collective,
                                                           const ucg_collective_params_t& params,
                                                           Rank rank) {
  const CollectiveTraits& traits = traits_of(collective);
  const bool off_root = traits.rooted && rank != operands.root;
  const bool scatters = traits.input_per_rank && !traits.output_per_rank;
  operands.in_place = has(params, UCG_COLLECTIVE_PARAM_FIELD_FLAGS) && !off_root &&
                      (params.flags & UCG_COLLECTIVE_FLAG_IN_PLACE) != 0 &&
                      collective != Collective::bcast;
  call.in_place = operands.in_place && traits.input_per_rank && traits.output_per_rank;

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

}  // namespace ucg
