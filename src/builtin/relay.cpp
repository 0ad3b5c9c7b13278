#include "builtin/relay.hpp"

#include <algorithm>
#include <cstring>

namespace ucg {

void Relay::bind(const Plan& plan, const Operands& operands, std::size_t longest_carried) {
  operands_ = &operands;
  longest_carried_ = longest_carried;
  held_.clear();
  const auto blocks = [&plan](const ucg_blocks_t& given) {
    return given.counts != nullptr ? plan.members.layout.size() : 1;
  };
  auto& [input, output, scratch] = tables_;
  input.assign(blocks(operands.input_blocks), {});
  output.assign(blocks(operands.output_blocks), {});
  scratch.assign(plan.scratch_blocks, {});
}

// An untouched block is the caller's own.
Relay::Length Relay::length_of(Buffer buffer, std::uint32_t block) const {
  if (const Length length = table(buffer)[block].length; length != untouched) return length;
  const std::size_t bytes = operands_->displaced_block(buffer, block).size;
  return bytes <= longest_carried_ ? static_cast<Length>(bytes) : too_long;
}

std::size_t Relay::bundle_bytes(const Range& range) const {
  std::size_t bytes = range.count * sizeof(Length);
  for (std::uint32_t block = range.first; block < range.end(); ++block)
    if (const Length length = length_of(range.buffer, block); length != too_long) bytes += length;
  return bytes;
}

void Relay::pack(const Range& range, std::byte* bundle) const {
  std::byte* data = bundle + (range.count * sizeof(Length));
  for (std::uint32_t block = range.first; block < range.end(); ++block, bundle += sizeof(Length)) {
    const Length length = length_of(range.buffer, block);
    std::memcpy(bundle, &length, sizeof length);
    if (length == too_long || length == 0) continue;
    if (const Block& held = table(range.buffer)[block]; held.length != untouched)
      copy_bytes(data, {&held_[held.offset], length});
    else
      operands_->displaced_block(range.buffer, block).pack(data);
    data += length;
  }
}

bool Relay::unpack(const Range& range, std::span<const std::byte> bundle) {
  if (bundle.size() < range.count * sizeof(Length)) return false;
  const std::span data = bundle.subspan(range.count * sizeof(Length));
  std::size_t offset = held_.size();
  held_.insert(held_.end(), data.begin(), data.end());
  for (std::uint32_t index = 0; index < range.count; ++index) {
    Length length = 0;
    std::memcpy(&length, &bundle[index * sizeof length], sizeof length);
    at(range.buffer, range.first + index) = {offset, length};
    if (length != too_long) offset += length;
  }
  return offset == held_.size();
}

void Relay::copy(const Range& target, const Range& source) {
  for (std::uint32_t index = 0; index < target.count; ++index) {
    Block block = at(source.buffer, source.first + index);
    if (block.length == untouched) {
      block = {held_.size(), length_of(source.buffer, source.first + index)};
      if (block.length != too_long && block.length > 0) {
        held_.resize(block.offset + block.length);
        operands_->displaced_block(source.buffer, source.first + index).pack(&held_[block.offset]);
      }
    }
    at(target.buffer, target.first + index) = block;
  }
}

std::optional<std::span<const std::byte>> Relay::arrived(std::uint32_t block) const {
  const auto [offset, length] = table(Buffer::output)[block];
  if (length == untouched || length == too_long) return std::nullopt;
  return std::span(held_).subspan(offset, length);
}

bool Relay::leaves(const Step& step) const {
  if (step.action == Action::send)
    return operands_->displaced_block(step.left.buffer, step.left.first).size > longest_carried_;
  return table(Buffer::output)[step.target.first].length == too_long;
}

void Relay::trim() {
  constexpr std::size_t always_kept = 64 << 10U;
  if (held_.capacity() > std::max(always_kept, 4 * held_.size())) held_ = std::vector<std::byte>();
  held_.clear();
}

}  // namespace ucg
