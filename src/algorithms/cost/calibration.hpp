// The constants that a site can measure, and the machine that they and a layout make.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "algorithms/cost/machine.hpp"
#include "topo/layout.hpp"

namespace ucg {

struct Constant {
  std::string_view name;  // ends in its unit
  std::uint64_t units_in_nanosecond;
  Fixed& (*of)(Machine& machine);
};

inline constexpr auto constants = std::to_array<Constant>({
    {"network_latency_ns", 1, [](Machine& it) -> Fixed& { return it.network.latency; }},
    {"network_message_ns", 1, [](Machine& it) -> Fixed& { return it.network.per_message; }},
    {"network_byte_ps", 1000, [](Machine& it) -> Fixed& { return it.network.per_byte; }},
    {"link_byte_ps", 1000, [](Machine& it) -> Fixed& { return it.network.node_per_byte; }},
    {"memory_latency_ns", 1, [](Machine& it) -> Fixed& { return it.shared_memory.latency; }},
    {"memory_message_ns", 1, [](Machine& it) -> Fixed& { return it.shared_memory.per_message; }},
    {"memory_byte_ps", 1000, [](Machine& it) -> Fixed& { return it.shared_memory.per_byte; }},
    {"node_byte_ps", 1000, [](Machine& it) -> Fixed& { return it.shared_memory.node_per_byte; }},
    {"context_switch_ns", 1, [](Machine& it) -> Fixed& { return it.context_switch; }},
});

inline constexpr std::uint64_t largest_constant = 1'000'000'000;

// A value for each of those, or 0 where it was not measured.
using Calibration = std::array<std::uint64_t, constants.size()>;

// What was measured outranks what the layout's links say of themselves, and that the defaults.
Machine machine_of(const Layout& layout, const Calibration& calibration = {});

}  // namespace ucg
