// How two processes of a node find each other's memory, and what they keep there besides data.
#include "transport/shm/neighbor.hpp"

#include <gtest/gtest.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <numeric>

#include "transport/shm/shared_table.hpp"

namespace ucg {
namespace {

Neighbor::Address address_of(const Arena& arena) {
  return {arena.memory().owner, arena.key(), getpid()};
}

class Neighbours : public testing::Test {
 protected:
  Arena our_arena{1}, their_arena{2};
};

TEST_F(Neighbours, HaveAChannelOnceBothHaveGreeted) {
  Neighbor ours(our_arena, address_of(their_arena), true);
  EXPECT_FALSE(ours.is_settled());
  Neighbor theirs(their_arena, address_of(our_arena), false);
  ASSERT_TRUE(ours.is_settled() && theirs.is_settled());
  ASSERT_TRUE(ours.channel() != nullptr && theirs.channel() != nullptr);
  EXPECT_FALSE(ours.reads_our_memory());
  EXPECT_TRUE(theirs.reads_our_memory());
}

TEST_F(Neighbours, BothDoWithoutIfOneFindsAnothersMemory) {
  const Arena stranger(3);
  Neighbor ours(our_arena, {2, stranger.key(), getpid()}, false);
  EXPECT_TRUE(ours.is_settled() && ours.channel() == nullptr);
  Neighbor theirs(their_arena, address_of(our_arena), false);
  EXPECT_TRUE(theirs.is_settled() && theirs.channel() == nullptr);
}

TEST_F(Neighbours, BothDoWithoutIfOneHasNoRingLeft) {
  Ring& first = *our_arena.take_ring();
  for (std::size_t ring = 1; ring < ArenaMemory::ring_count; ++ring) our_arena.take_ring();
  Neighbor theirs(their_arena, address_of(our_arena), false);
  EXPECT_FALSE(theirs.is_settled());
  Neighbor ours(our_arena, address_of(their_arena), false);
  our_arena.give_back(first);
  EXPECT_TRUE(ours.is_settled() && ours.channel() == nullptr);
  EXPECT_TRUE(theirs.is_settled() && theirs.channel() == nullptr);
}

// There are more than the counters hold, in bursts that overflow the mailbox.
TEST_F(Neighbours, GetEveryNoticeInOrder) {
  Neighbor ours(our_arena, address_of(their_arena), false);
  Neighbor theirs(their_arena, address_of(our_arena), false);
  ASSERT_TRUE(ours.is_settled());
  std::deque<Control> arrived;
  for (int posted = 0, taken = 0; posted < 70'000;) {
    for (int burst = 0; burst < 100; ++burst, ++posted)
      ours.post(PacketHeader::Kind::notice, std::as_bytes(std::span(&posted, 1)));
    ASSERT_FALSE(ours.is_flushed());
    while (theirs.poll(arrived)) ours.poll(arrived);
    for (; !arrived.empty(); arrived.pop_front(), ++taken)
      ASSERT_TRUE(arrived.front().sender == 1 &&
                  std::memcmp(arrived.front().payload.data(), &taken, sizeof taken) == 0);
    ASSERT_TRUE(ours.is_flushed() && taken == posted);
  }
}

TEST_F(Neighbours, NeedAPollOnlyForANoticeThatHasComeOrCannotLeave) {
  Neighbor ours(our_arena, address_of(their_arena), false);
  const Neighbor theirs(their_arena, address_of(our_arena), false);
  ASSERT_TRUE(ours.is_settled());
  const auto& our_events = our_arena.memory().mailbox_events;
  for (std::size_t posted = 0; posted < std::tuple_size_v<Mailbox>; ++posted) {
    EXPECT_EQ(their_arena.memory().mailbox_events, posted);
    ours.post(PacketHeader::Kind::notice, {});
  }
  EXPECT_EQ(our_events, 0);
  ours.post(PacketHeader::Kind::notice, {});
  EXPECT_EQ(our_events, 1);
  std::deque<Control> arrived;
  ours.poll(arrived);
  EXPECT_EQ(our_events, 2);
}

TEST_F(Neighbours, AreRungForANoticeOnlyWhileTheySleep) {
  Neighbor ours(our_arena, address_of(their_arena), false);
  const Neighbor theirs(their_arena, address_of(our_arena), false);
  ASSERT_TRUE(ours.is_settled());
  Doorbell& doorbell = their_arena.doorbell();
  const auto notice_rings = [&] {
    ours.post(PacketHeader::Kind::notice, {});
    pollfd ring{doorbell.descriptor(), POLLIN};
    return poll(&ring, 1, 0) == 1;
  };
  doorbell.listen_for_notices();
  EXPECT_TRUE(notice_rings());
  doorbell.listen_for_notices();
  doorbell.stop_listening();
  EXPECT_FALSE(notice_rings());
  doorbell.listen();
  EXPECT_TRUE(notice_rings());
}

class Table {
 public:
  explicit Table(int first) { std::iota(numbers.begin(), numbers.end(), first); }

  SharedTable memory{1 << 20};
  std::pmr::vector<int> numbers = std::pmr::vector<int>(10'000, &memory);
};

TEST_F(Neighbours, ShareOnlyATableThatIsTheSame) {
  Table ours(0);
  Table theirs(0);
  Table other(1);
  EXPECT_FALSE(theirs.memory.adopt(our_arena.memory(), getpid()));
  ours.memory.publish(our_arena);
  EXPECT_TRUE(theirs.memory.adopt(our_arena.memory(), getpid()));
  EXPECT_FALSE(other.memory.adopt(our_arena.memory(), getpid()));
  EXPECT_EQ(theirs.numbers, Table(0).numbers);
  ours.numbers.back() = -1;  // which shows who has its pages
  EXPECT_EQ(theirs.numbers.back(), -1);
  EXPECT_EQ(other.numbers, Table(1).numbers);
}

TEST_F(Neighbours, KeepATableAfterItsPublisherHasDroppedIt) {
  Table theirs(0);
  {
    Table ours(0);
    ours.memory.publish(our_arena);
    ASSERT_TRUE(theirs.memory.adopt(our_arena.memory(), getpid()));
  }
  EXPECT_EQ(theirs.numbers, Table(0).numbers);
  EXPECT_FALSE(Table(0).memory.adopt(our_arena.memory(), getpid()));
}

}  // namespace
}  // namespace ucg
