// The blocks of a call with private counts, on their way through ranks that do not know how long
// they are. A message is a bundle: the lengths of its blocks, and then their bytes.
//
// Of a long block, a bundle holds only a mark. The block itself goes straight to its receiver
// afterwards. So no rank needs much memory for others, and no choice of algorithm can go far wrong.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "builtin/operands.hpp"
#include "builtin/plan.hpp"

namespace ucg {

class Relay {
 public:
  void bind(const Plan& plan, const Operands& operands, std::size_t longest_carried);

  // The schedule's steps. They leave the caller's buffers as they are.
  std::size_t bundle_bytes(const Range& range) const;
  void pack(const Range& range, std::byte* bundle) const;
  // Returns false if the bundle does not hold so many blocks.
  bool unpack(const Range& range, std::span<const std::byte> bundle);
  void copy(const Range& target, const Range& source);

  // After them, for each block of the output. Nothing if it is long, or if no step has written it.
  std::uint32_t output_blocks() const {
    return static_cast<std::uint32_t>(table(Buffer::output).size());
  }
  std::optional<std::span<const std::byte>> arrived(std::uint32_t block) const;
  // What is left for a step of the direct plan.
  bool leaves(const Step& step) const;

  void trim();

 private:
  using Length = std::uint32_t;
  static constexpr Length untouched = UINT32_MAX, too_long = UINT32_MAX - 1;

  struct Block {
    std::size_t offset = 0;  // in `held_`
    Length length = untouched;
  };

  const std::vector<Block>& table(Buffer buffer) const {
    return tables_[static_cast<std::size_t>(buffer)];
  }
  Block& at(Buffer buffer, std::uint32_t block) {
    return tables_[static_cast<std::size_t>(buffer)][block];
  }
  Length length_of(Buffer buffer, std::uint32_t block) const;

  const Operands* operands_ = nullptr;
  std::size_t longest_carried_ = 0;
  std::array<std::vector<Block>, 3> tables_;  // by Buffer
  std::vector<std::byte> held_;
};

}  // namespace ucg
