#include "ucg/fault/argument_check.hpp"

#include <fmt/core.h>

#include <array>
#include <functional>
#include <string_view>

#include "ucg/names.hpp"

namespace ucg {
namespace {

std::uint64_t hash_of(std::uint64_t from, std::uint64_t to, std::uint64_t bytes) {
  const std::array words = {from, to, bytes};
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(words.data()), sizeof words});
}

std::string_view name_of(ucg_op_t op, bool commutative) {
  if (op != UCG_OP_USER) return op_names.at(op);
  return commutative ? "a user's" : "a user's, not commutative,";
}

}  // namespace

ArgumentCheck::ArgumentCheck(const Hints& hints, Rank rank)
    : first_{{.hints = hints}, rank}, other_(first_) {}

void ArgumentCheck::add(const Arguments& arguments, Rank size) {
  const Operands& operands = arguments.operands;
  const CollectiveTraits& traits = traits_of(operands.collective);
  Facts& facts = first_.facts;
  facts.collective = arguments.call.collective;
  facts.root = operands.root;
  facts.type = arguments.type;
  facts.op = arguments.op;
  facts.element_size = arguments.call.element_size;
  facts.commutative = arguments.call.commutative;
  // Elsewhere, a rank in place sends the same messages as one that is not.
  facts.in_place = operands.in_place && traits.input_per_rank && traits.output_per_rank;
  if (arguments.neighbors != nullptr) {
    add_edges(*arguments.neighbors, operands);
  } else if (traits.geometry == Geometry::shared_counts) {
    const std::size_t* counts =
        traits.input_per_rank ? operands.input_blocks.counts : operands.output_blocks.counts;
    for (Rank rank = 0; rank < size; ++rank)
      facts.counts_hash += hash_of(rank, rank, counts[rank] * operands.element_size);
  } else if (traits.geometry == Geometry::private_counts) {
    add_private_counts(operands, size);
  } else {
    facts.bytes = arguments.call.bytes;
  }
  other_ = first_;
}

void ArgumentCheck::add_private_counts(const Operands& operands, Rank size) {
  const CollectiveTraits& traits = traits_of(operands.collective);
  const std::uint64_t me = first_.rank;
  const std::size_t element = operands.element_size;
  const std::size_t* received = operands.output_blocks.counts;
  const std::size_t* sent = traits.input_per_rank && traits.output_per_rank && operands.in_place
                                ? received
                                : operands.input_blocks.counts;
  for (Rank peer = 0; peer < size; ++peer) {
    if (sent != nullptr) balance_ += hash_of(me, peer, sent[peer] * element);
    if (received != nullptr) balance_ -= hash_of(peer, me, received[peer] * element);
  }
  if (!traits.input_per_rank) balance_ += hash_of(me, operands.root, operands.count * element);
  if (!traits.output_per_rank) balance_ -= hash_of(operands.root, me, operands.count * element);
}

void ArgumentCheck::add_edges(const Neighbors& neighbors, const Operands& operands) {
  const std::uint64_t me = first_.rank;
  for (const auto [peer, block] : neighbors.outgoing)
    balance_ += hash_of(me, peer, operands.displaced_block(Buffer::input, block).size);
  for (const auto [peer, block] : neighbors.incoming)
    balance_ -= hash_of(peer, me, operands.displaced_block(Buffer::output, block).size);
}

void ArgumentCheck::combine(const void* left, void* right, std::size_t count, void* /*unused*/) {
  for (std::size_t i = 0; i < count; ++i) {
    const ArgumentCheck& lower = static_cast<const ArgumentCheck*>(left)[i];
    ArgumentCheck& higher = static_cast<ArgumentCheck*>(right)[i];
    if (lower.other_.facts != lower.first_.facts)
      higher.other_ = lower.other_;
    else if (higher.first_.facts != lower.first_.facts)
      higher.other_ = higher.first_;
    higher.first_ = lower.first_;
    higher.balance_ += lower.balance_;
  }
}

std::string ArgumentCheck::describe_difference() const {
  const Facts& one = first_.facts;
  const Facts& other = other_.facts;
  const auto differ = [this](std::string_view what, const auto& first, const auto& second) {
    return fmt::format("ranks differ in {}: {} on rank {} but {} on rank {}", what, first,
                       first_.rank, second, other_.rank);
  };
  if (one.hints != other.hints)
    return Hints::describe_difference(one.hints, first_.rank, other.hints, other_.rank);
  if (one.collective != other.collective)
    return differ("the collective", traits_of(one.collective).name,
                  traits_of(other.collective).name);
  if (one.root != other.root) return differ("the root", one.root, other.root);
  if (one.op != other.op || one.commutative != other.commutative)
    return differ("the op", name_of(one.op, one.commutative), name_of(other.op, other.commutative));
  if (one.bytes != other.bytes) return differ("the size in bytes", one.bytes, other.bytes);
  if (one.element_size != other.element_size)
    return differ("the element's size", one.element_size, other.element_size);
  if (one.in_place != other.in_place) return differ("being in place", one.in_place, other.in_place);
  if (one != other)
    return fmt::format("ranks {} and {} differ in {}", first_.rank, other_.rank,
                       one.type != other.type ? "the type" : "the sizes of the blocks");
  if (balance_ != 0)
    return "ranks differ in size: one sends more or fewer bytes than its peer expects";
  return {};
}

}  // namespace ucg
