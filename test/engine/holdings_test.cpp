// What the ranks of a very large job hold. The first few are real. The others are made up from
// their peer infos, and never answer.
#include <gtest/gtest.h>
#include <malloc.h>

#include <cstring>
#include <fstream>

#include "heap_in_use.hpp"
#include "spy.hpp"
#include "trial.hpp"
#include "ucg/wireup/peer_table.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

constexpr std::uint32_t ranks_per_host = 128;

void add(std::byte* record, std::size_t offset, std::uint64_t amount) {
  std::uint64_t field = 0;
  std::memcpy(&field, record + offset, sizeof field);
  field += amount;
  std::memcpy(record + offset, &field, sizeof field);
}

// Ranks fill each host in turn, and are dealt to its 2 sockets, 8 NUMA domains and 16 caches.
void place(std::byte* info, std::uint32_t rank) {
  PeerInfo::Facts facts{};
  std::memcpy(static_cast<void*>(&facts), info, sizeof facts);
  Locality& where = facts.locality;
  where.host += rank / ranks_per_host;
  where.machine += rank / ranks_per_host;
  where.first_cpu = rank % ranks_per_host;
  where.machine_cpus = ranks_per_host;
  where.cache = static_cast<std::int32_t>(rank % 16);
  where.numa = where.cache % 8;
  where.socket = where.cache % 2;
  facts.launcher_rank = rank;
  std::memcpy(info, &facts, sizeof facts);
}

class Crowd {
 public:
  Crowd(std::uint32_t real, std::uint32_t size, Variables variables)
      : variables_(std::move(variables)), size_(size), board_(real), groups_(real) {
    variables_.emplace("TIMEOUT", "1ms");
    for (std::uint32_t rank = 0; rank < real; ++rank) {
      ucg_context_has_device_memory(worlds_.emplace_back(1, variables_).context(0));  // starts UCP
      seats_.push_back({this, board_.params(rank).allgather});
    }
    ucp_endpoints_made = 0;
  }

  void set_up() {
    for (std::uint32_t rank = 0; rank < groups_.size(); ++rank) {
      const ucg_group_params_t params{
          .rank = rank, .size = size_, .allgather = {start, test, &seats_[rank]}};
      EXPECT_EQ(ucg_group_create(worlds_[rank].context(0), &params, &groups_[rank]), UCS_OK);
    }
    for (unsigned unfinished = 1; std::exchange(unfinished, 0) > 0;)
      for (const World& world : worlds_) unfinished += ucg_context_progress(world.context(0));
  }

  // Rank 0's, up to the point where it waits for its peers.
  ucs_status_t call(const ucg_collective_params_t& params) const {
    return ucg_collective_run(groups_[0], &params);
  }

 private:
  struct Seat {
    Crowd* crowd;
    ucg_allgather_t among_real;
    std::byte* all = nullptr;
    std::size_t bytes = 0, allgathers = 0;
  };

  static ucs_status_t start(const void* mine, void* all, std::size_t bytes, void* arg) {
    Seat& seat = *static_cast<Seat*>(arg);
    seat.all = static_cast<std::byte*>(all);
    seat.bytes = bytes;
    return seat.among_real.start(mine, all, bytes, seat.among_real.arg);
  }

  static ucs_status_t test(void* arg) {
    Seat& seat = *static_cast<Seat*>(arg);
    if (seat.among_real.test(seat.among_real.arg) != UCS_OK) return UCS_INPROGRESS;
    const bool are_headers = seat.allgathers++ == 0;
    const std::size_t real = seat.crowd->groups_.size();
    for (std::uint32_t rank = seat.crowd->size_; rank-- > 0;) {
      std::byte* its = seat.all + (rank * seat.bytes);
      if (rank >= real) std::memcpy(its, seat.all, seat.bytes);
      if (!are_headers)
        place(its, rank);
      else if (rank >= real)
        add(its, sizeof(std::uint64_t) + offsetof(GroupHeader, process), rank);  // after the format
    }
    return UCS_OK;
  }

  Variables variables_;
  std::uint32_t size_;
  Board board_;
  std::deque<Seat> seats_;
  std::deque<World> worlds_;
  World::Groups groups_;
};

unsigned endpoints_of_rank_0(std::uint32_t size, const char* algorithm,
                             const ucg_collective_params_t& call) {
  Crowd crowd(1, size, {{"SHM", "n"}, {"ALLREDUCE_ALGORITHM", algorithm}});
  crowd.set_up();
  EXPECT_EQ(ucp_endpoints_made, 0);
  EXPECT_EQ(crowd.call(call), UCS_ERR_TIMED_OUT);
  return ucp_endpoints_made;
}

TEST(LargeJob, ARankHasEndpointsOnlyToThePeersOfItsSchedule) {
  std::vector<std::int64_t> data(1);
  const ucg_collective_params_t sum = sum_in_place(data);
  EXPECT_EQ(endpoints_of_rank_0(1 << 17, "recursive_doubling", sum), 17);
  EXPECT_EQ(endpoints_of_rank_0(512, "ring", sum), 2);
  // A plan this long is compressed, and opens only the links of the steps that it has reached.
  EXPECT_EQ(endpoints_of_rank_0(4096, "ring", sum), 1);
  EXPECT_LT(endpoints_of_rank_0(100'000, "auto", sum), 128);
}

TEST(LargeJob, AnAlltoallvHasEndpointsOnlyToThePeersThatGetData) {
  constexpr std::uint32_t size = 4096;
  std::vector<std::size_t> counts(size);
  const std::vector<std::ptrdiff_t> displacements(size);
  counts[200] = counts[201] = counts[size - 201] = 1;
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
  const unsigned endpoints = endpoints_of_rank_0(size, "auto", call);
  EXPECT_TRUE(endpoints == 2 || endpoints == 3) << endpoints;
}

// In bytes, from /proc/self/status.
std::int64_t resident(const std::string& kind) {
  std::ifstream words("/proc/self/status");
  for (std::string word; words >> word && word != kind;) {
  }
  std::int64_t kibibytes = 0;
  words >> kibibytes;
  return kibibytes << 10U;
}

// With no shared memory, so that it keeps all tables itself.
TEST(LargeJob, ARanksMemoryGrowsNoFasterThanTheJob) {
  if (heap_in_use() == 0) GTEST_SKIP() << "a sanitizer has replaced the heap";
  const auto bytes_for = [](std::uint32_t size) {
    Crowd crowd(1, size, {{"SHM", "n"}});
    malloc_trim(0);
    const std::int64_t before = resident("RssAnon:");
    crowd.set_up();
    std::vector<std::int64_t> data(1);
    EXPECT_EQ(crowd.call(sum_in_place(data)), UCS_ERR_TIMED_OUT);
    return resident("RssAnon:") - before;
  };
  const std::int64_t small = bytes_for(10'000);
  const std::int64_t large = bytes_for(100'000);
  EXPECT_GT(small, 10'000);
  EXPECT_LT(large, 12 * small);
  EXPECT_LT(large / 100'000, 1024);
}

TEST(LargeJob, ANodeOf128RanksKeepsUnder100MBOfTables) {
  if (heap_in_use() == 0) GTEST_SKIP() << "a sanitizer has replaced the heap";
  constexpr std::uint32_t real = 4;
  Crowd crowd(real, 100'000, {});
  malloc_trim(0);
  const std::int64_t own_before = resident("RssAnon:");
  const std::int64_t shared_before = resident("RssShmem:");
  crowd.set_up();
  const std::int64_t own = (resident("RssAnon:") - own_before) / real;
  const std::int64_t shared = (resident("RssShmem:") - shared_before) / real;  // each maps it all
  RecordProperty("own_bytes", std::to_string(own));
  RecordProperty("shared_bytes", std::to_string(shared));
  EXPECT_GT(shared, 10'000'000);
  EXPECT_LT(shared + (ranks_per_host * own), 100'000'000);
}

TEST(LargeJob, NoCollectiveConnectsToManyOrKeepsMemoryForEachRank) {
  if (heap_in_use() == 0) GTEST_SKIP() << "a sanitizer has replaced the heap";
  constexpr std::uint32_t size = 100'000;
  constexpr std::size_t pools_of_ucp = 400'000;
  constexpr std::size_t endpoint_bytes = 3000;
  for (int kind = 0; kind < UCG_COLLECTIVE_LAST; ++kind) {
    const auto collective = static_cast<ucg_collective_t>(kind);
    const std::string_view name = ucg_collective_name(collective);
    Crowd crowd(1, size, {{"SHM", "n"}});
    crowd.set_up();
    const Trial trial({.collective = collective, .size = size, .root = 5000, .count = 1}, 0);
    const std::size_t before = heap_in_use();
    const ucs_status_t status = crowd.call(trial.params());
    const bool has_only_sent = status == UCS_OK && ucp_endpoints_made > 0;
    EXPECT_TRUE(status == UCS_ERR_TIMED_OUT || has_only_sent) << name;
    EXPECT_LT(ucp_endpoints_made, name == "alltoall" ? 1100 : 200) << name;
    EXPECT_LT(heap_in_use(), before + pools_of_ucp + (ucp_endpoints_made * endpoint_bytes)) << name;
  }
}

}  // namespace
}  // namespace ucg::test
