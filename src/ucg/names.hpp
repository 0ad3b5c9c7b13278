// What the report and messages call the types and ops.
#pragma once

#include <ucg/types.h>

#include <array>

namespace ucg {

// clang-format off
inline constexpr auto type_names = std::to_array<const char*>({
    "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64",
    "float", "double", "long_double", "float_complex", "double_complex", "long_double_complex",
    "int16_int32", "int32_int32", "int64_int32", "float_int32", "double_int32", "long_double_int32",
    "float_float", "double_double", "opaque", "float16", "bfloat16", "bool",
    "bytes"});  // outside a reduction
// clang-format on
inline constexpr auto op_names =
    std::to_array<const char*>({"sum", "prod", "min", "max", "land", "lor", "lxor", "band", "bor",
                                "bxor", "minloc", "maxloc", "user", "avg"});
static_assert(type_names.size() == UCG_TYPE_LAST + 1 && op_names.size() == UCG_OP_LAST);

}  // namespace ucg
