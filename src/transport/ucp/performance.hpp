// What UCX expects of the devices on which it would reach another host.
#pragma once

#include <cstdint>

#include "topo/layout.hpp"
#include "transport/ucp/worker.hpp"

namespace ucg {

// `ranks_on_node` is what the worker was made with.
Wire nominal_wire(Worker& worker, std::uint32_t ranks_on_node);

}  // namespace ucg
