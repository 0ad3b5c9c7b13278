// Counts what the engine asks of UCP, by standing in for its functions in this program.
#pragma once

#include <atomic>

namespace ucg::test {

extern std::atomic<unsigned> ucp_endpoints_made;

}  // namespace ucg::test
