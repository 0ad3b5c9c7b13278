#include "reduce/padded_pairs.hpp"

#include <cstdint>

#include "reduce/operations.hpp"

namespace ucg {
namespace {

using reduce::Packed;

template <class Value>
reduce::Pair<Value, std::int32_t> load(const PairArray& pairs) {
  const auto* value = reinterpret_cast<const std::uint8_t*>(pairs.first);
  return {Packed<Value>::load(value), Packed<std::int32_t>::load(value + pairs.index_offset)};
}

template <class Op, class Value>
void run(PairArray out, PairArray left, PairArray right, std::size_t count) {
  for (; count > 0; --count) {
    const auto [value, index] = Op::apply(load<Value>(left), load<Value>(right));
    auto* to = reinterpret_cast<std::uint8_t*>(out.first);
    Packed<Value>::store(to, value);
    Packed<std::int32_t>::store(to + out.index_offset, index);
    out.first += out.stride;
    left.first += left.stride;
    right.first += right.stride;
  }
}

template <class Value>
PairKernel for_value(ucg_op_t op) {
  if (op == UCG_OP_MINLOC) return run<reduce::MinLocation, Value>;
  return op == UCG_OP_MAXLOC ? run<reduce::MaxLocation, Value> : nullptr;
}

}  // namespace

PairKernel find_pair_kernel(ucg_type_t type, ucg_op_t op) {
  switch (type) {
    case UCG_TYPE_INT16_INT32: return for_value<std::int16_t>(op);
    case UCG_TYPE_INT64_INT32: return for_value<std::int64_t>(op);
    case UCG_TYPE_DOUBLE_INT32: return for_value<double>(op);
    case UCG_TYPE_LONG_DOUBLE_INT32: return for_value<long double>(op);
    default: return nullptr;
  }
}

}  // namespace ucg
