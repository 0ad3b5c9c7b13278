#include "ucg/plugin/packed_arguments.hpp"

namespace ucg {

PackedArguments::PackedArguments(const Arguments& arguments, Rank rank, Rank size)
    : packed_(arguments) {
  Operands& operands = packed_.operands;
  const CollectiveTraits& traits = traits_of(operands.collective);
  // Components serve no others.
  if (traits.geometry != Geometry::split && traits.geometry != Geometry::equal) return;

  const std::size_t block = arguments.call.bytes;
  const auto pack = [&](Buffer buffer, bool per_rank, std::vector<std::byte>& copy) {
    const Region all = operands.start_of(buffer).slice(0, per_rank ? size * block : block);
    copy.resize(all.size);
    all.pack(copy.data());
    return all;
  };
  if (operands.input_types.all != nullptr) {
    const Region all = pack(Buffer::input, traits.input_per_rank, input_);
    operands.input = input_.data();
    if (operands.in_place && traits.reduces) {
      result_ = all.slice(0, block);
      packed_result_ = input_.data();
    }
  }
  if (operands.output_types.all != nullptr) {
    const Region all = pack(Buffer::output, traits.output_per_rank, output_);
    operands.output = output_.data();
    // The root of a Bcast may have no right to write.
    if (operands.collective != Collective::bcast || rank != operands.root) {
      result_ = all;
      packed_result_ = output_.data();
    }
  }
}

void PackedArguments::unpack() const {
  if (!result_.empty()) result_.unpack(packed_result_);
}

}  // namespace ucg
