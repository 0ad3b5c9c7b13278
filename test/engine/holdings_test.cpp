// What one rank of a very large job holds. The others are made up, from copies of a real peer info.
#include <gtest/gtest.h>
#include <malloc.h>

#include <cstring>

#include "spy.hpp"
#include "ucg/wireup/peer_table.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

constexpr std::uint32_t ranks_per_host = 16;

// Every member's group header and peer info are rank 0's, but for the process and the host that
// they name.
struct Crowd {
  static ucs_status_t allgather(const void* mine, void* all, std::size_t bytes, void* arg) {
    Crowd& crowd = *static_cast<Crowd*>(arg);
    const bool headers = crowd.allgathers++ == 0;
    for (std::uint32_t rank = 0; rank < crowd.size; ++rank) {
      void* its = std::memcpy(static_cast<std::byte*>(all) + rank * bytes, mine, bytes);
      if (headers)
        add(its, sizeof(std::uint64_t) + offsetof(GroupHeader, process), rank);  // after the format
      else
        for (const std::size_t at : {offsetof(Locality, host), offsetof(Locality, machine)})
          add(its, offsetof(PeerInfo::Facts, locality) + at, rank / ranks_per_host);
    }
    return UCS_OK;
  }

  static void add(void* record, std::size_t offset, std::uint64_t amount) {
    std::uint64_t field = 0;
    std::memcpy(&field, static_cast<std::byte*>(record) + offset, sizeof field);
    field += amount;
    std::memcpy(static_cast<std::byte*>(record) + offset, &field, sizeof field);
  }

  std::uint32_t size;
  unsigned allgathers = 0;
};

std::size_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

struct Holdings {
  unsigned endpoints_after_set_up, endpoints;
  std::size_t heap_bytes;
};

// Up to the point where rank 0 waits for its peers, who never answer.
Holdings holdings_of_rank_0(std::uint32_t size, const char* algorithm,
                            const ucg_collective_params_t* call = nullptr) {
  const World world(1, {{"SHM", "n"}, {"TIMEOUT", "1ms"}, {"ALLREDUCE_ALGORITHM", algorithm}});
  ucg_context_has_device_memory(world.context(0));  // starts UCP
  const std::size_t heap_before = heap_in_use();
  ucp_endpoints_made = 0;
  Crowd crowd{size};
  const ucg_group_params_t params{.size = size,
                                  .allgather = {.start = Crowd::allgather, .arg = &crowd}};
  ucg_group_h group = nullptr;
  EXPECT_EQ(ucg_group_create(world.context(0), &params, &group), UCS_OK);
  const unsigned after_set_up = ucp_endpoints_made;

  std::vector<std::int64_t> data(1);
  const ucg_collective_params_t sum = sum_in_place(data);
  EXPECT_EQ(ucg_collective_run(group, call != nullptr ? call : &sum), UCS_ERR_TIMED_OUT);
  return {after_set_up, ucp_endpoints_made, heap_in_use() - heap_before};
}

TEST(LargeJob, ARankHasEndpointsOnlyToThePeersOfItsSchedule) {
  constexpr std::uint32_t size = 1 << 17;
  const Holdings doubling = holdings_of_rank_0(size, "recursive_doubling");
  EXPECT_EQ(doubling.endpoints_after_set_up, 0);
  EXPECT_EQ(doubling.endpoints, 17);
  EXPECT_EQ(holdings_of_rank_0(4096, "ring").endpoints, 2);
}

TEST(LargeJob, AnAlltoallvHasEndpointsOnlyToThePeersThatGetData) {
  constexpr std::uint32_t size = 4096;
  std::vector<std::size_t> counts(size);
  const std::vector<std::ptrdiff_t> displacements(size);
  counts[20] = counts[21] = counts[size - 21] = 1;
  const std::int64_t sent = 0;
  std::int64_t received = 0;
  const ucg_collective_params_t call{.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA |
                                                   UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS |
                                                   UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS,
                                     .collective = UCG_ALLTOALLV,
                                     .send_buffer = &sent,
                                     .recv_buffer = &received,
                                     .type = UCG_TYPE_INT64,
                                     .send_blocks = {counts.data(), displacements.data()},
                                     .recv_blocks = {counts.data(), displacements.data()}};
  const unsigned endpoints = holdings_of_rank_0(size, "auto", &call).endpoints;
  EXPECT_TRUE(endpoints == 2 || endpoints == 3) << endpoints;
}

TEST(LargeJob, ARanksMemoryGrowsNoFasterThanTheJob) {
  const Holdings small = holdings_of_rank_0(10'000, "auto");
  const Holdings large = holdings_of_rank_0(100'000, "auto");
  RecordProperty("endpoints", static_cast<int>(large.endpoints));
  RecordProperty("heap_bytes", static_cast<int>(large.heap_bytes));
  EXPECT_LT(large.endpoints, 128);
  if (heap_in_use() == 0) GTEST_SKIP() << "a sanitizer has replaced the heap";
  EXPECT_GT(small.heap_bytes, 10'000);
  EXPECT_LT(large.heap_bytes, 12 * small.heap_bytes);
  EXPECT_LT(large.heap_bytes / 100'000, 1024);
}

}  // namespace
}  // namespace ucg::test
