// Stands between UCG and libfabric's provider, in this program. It counts what is sent, and can
// make the demands of a provider for real hardware: registered memory bound to the endpoint, room
// in each context, short messages and 48-bit tags. A demand that is not met fails the test.
#pragma once

#include <atomic>
#include <cstdint>

namespace ucg::test::strict_provider {

// For contexts that start from now on.
extern bool makes_demands;
// In the question whose answer UCG has taken. It turns efa's cache of registrations off.
extern bool was_offered_local_regions;

extern std::atomic<std::uint64_t> bytes_sent;
extern std::atomic<std::int64_t> regions_made, regions_open;

}  // namespace ucg::test::strict_provider
