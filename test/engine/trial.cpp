#include "trial.hpp"

#include <algorithm>

#include "algorithms/collective.hpp"

namespace ucg::test {
namespace {

constexpr std::uint64_t untouched = 0xdeadbeefdeadbeef;

const CollectiveTraits& traits(const Shape& shape) { return collective_traits[shape.collective]; }

bool has_displacements(const Shape& shape) {
  const Geometry geometry = traits(shape).geometry;
  return geometry == Geometry::private_counts || shape.collective == UCG_ALLGATHERV;
}

std::uint64_t datum(std::uint32_t rank, std::uint32_t block, std::size_t index) {
  return (index * 0x9e3779b97f4a7c15 + rank * 0x100000007ULL + block * 0x51ed27ULL) | 1ULL << 32U;
}

// Composes the maps x -> high * x + low, modulo 2^32.
std::uint64_t compose(std::uint64_t left, std::uint64_t right) {
  const std::uint64_t factor = right >> 32U;
  return (left >> 32U) * factor << 32U | static_cast<std::uint32_t>(left * factor + right);
}

void compose_all(const void* left, void* right, std::size_t count, void* /*unused*/) {
  auto* result = static_cast<std::uint64_t*>(right);
  std::transform(result, result + count, static_cast<const std::uint64_t*>(left), result,
                 [](std::uint64_t second, std::uint64_t first) { return compose(first, second); });
}

}  // namespace

Trial::Trial(const Shape& shape, std::uint32_t rank) : shape_(shape), rank_(rank) {
  if (shape.collective != UCG_BARRIER) {
    lay_out_input();
    lay_out_result();
  }
  expected_.push_back(untouched);
  output_.assign(expected_.size(), untouched);
  if (shape.collective == UCG_BCAST && rank == shape.root) output_ = expected_;
  if (shape.in_place && (!traits(shape).rooted || rank == shape.root)) move_input_in_place();
  original_input_ = input_;
  // A call that names datatypes, even null ones, takes another way through the engine.
  const std::uint64_t datatypes =
      UCG_COLLECTIVE_PARAM_FIELD_DATATYPES | UCG_COLLECTIVE_PARAM_FIELD_BLOCK_DATATYPES;
  params_ = {.field_mask = ~(UCG_COLLECTIVE_PARAM_FIELD_DONE | (rank == 2 ? 0 : datatypes)),
             .collective = shape.collective,
             .root = shape.root,
             .flags = shape.in_place ? std::uint64_t{UCG_COLLECTIVE_FLAG_IN_PLACE} : 0,
             .send_buffer = input_.data(),
             .recv_buffer = output_.data(),
             .count = count(rank, rank),
             .type = UCG_TYPE_UINT64,
             .op = shape.ordered ? UCG_OP_USER : UCG_OP_SUM,
             .user_op = {.combine = compose_all, .commutative = 0},
             .send_blocks = {send_counts_.data(), send_at_.data()},
             .recv_blocks = {receive_counts_.data(), receive_at_.data()}};
}

// Of the block that goes from one rank to another.
std::size_t Trial::count(std::uint32_t from, std::uint32_t to) const {
  const CollectiveTraits& kind = traits(shape_);
  if (kind.geometry == Geometry::split || kind.geometry == Geometry::equal) return shape_.count;
  const std::uint32_t key = (kind.output_per_rank ? from : 0) + (kind.input_per_rank ? to : 0);
  return key % 4 == 1 ? 0 : shape_.count * (key % 4 + 1) / 2;
}

Trial::Value Trial::reduced(std::uint32_t ranks, std::uint32_t block, std::size_t index) const {
  Value result = datum(0, block, index);
  for (std::uint32_t rank = 1; rank < ranks; ++rank) {
    const Value next = datum(rank, block, index);
    result = shape_.ordered ? compose(result, next) : result + next;
  }
  return result;
}

void Trial::lay_out_input() {
  const std::uint32_t blocks = traits(shape_).input_per_rank ? shape_.size : 1;
  for (std::uint32_t block = 0; block < blocks; ++block) {
    if (block > 0 && has_displacements(shape_)) input_.push_back(untouched);
    send_at_.push_back(std::ssize(input_));
    send_counts_.push_back(count(rank_, block));
    for (std::size_t i = 0; i < send_counts_.back(); ++i) input_.push_back(datum(rank_, block, i));
  }
}

void Trial::lay_out_reduction() {
  receive_counts_ = send_counts_;
  const std::uint32_t block = traits(shape_).input_per_rank ? rank_ : 0;
  std::uint32_t ranks = shape_.size;
  if (shape_.collective == UCG_SCAN) ranks = rank_ + 1;
  if (shape_.collective == UCG_EXSCAN) ranks = rank_;
  for (std::size_t i = 0; i < count(rank_, rank_); ++i) {
    const Value before = shape_.in_place ? input_[i] : untouched;
    expected_.push_back(ranks > 0 ? reduced(ranks, block, i) : before);
  }
}

void Trial::lay_out_result() {
  const CollectiveTraits& kind = traits(shape_);
  const std::uint32_t block = kind.input_per_rank ? rank_ : 0;
  if (kind.rooted && rank_ != shape_.root && (kind.reduces || kind.output_per_rank)) return;
  if (kind.reduces) {
    lay_out_reduction();
    return;
  }
  for (std::uint32_t from = 0; from < shape_.size; ++from) {
    if (!kind.output_per_rank && from != shape_.root) continue;
    if (!expected_.empty() && has_displacements(shape_)) expected_.push_back(untouched);
    receive_at_.push_back(std::ssize(expected_));
    receive_counts_.push_back(count(from, rank_));
    for (std::size_t i = 0; i < receive_counts_.back(); ++i)
      expected_.push_back(datum(from, block, i));
  }
}

void Trial::move_input_in_place() {
  const CollectiveTraits& kind = traits(shape_);
  if (kind.output_per_rank) {
    for (std::size_t block = 0; block < send_at_.size(); ++block)
      std::copy_n(input_.begin() + send_at_[block], send_counts_[block],
                  output_.begin() + receive_at_[kind.input_per_rank ? block : rank_]);
  } else if (kind.reduces) {
    output_ = input_;
    output_.push_back(untouched);
    // Reduce_scatter leaves all behind its result as it was.
    expected_.pop_back();
    expected_.insert(expected_.end(), output_.begin() + std::ssize(expected_), output_.end());
  } else {
    expected_ = output_;  // a scatter's root receives nothing
    return;
  }
  std::ranges::fill(input_, untouched);
}

bool Trial::right() const { return output_ == expected_ && input_ == original_input_; }

}  // namespace ucg::test
