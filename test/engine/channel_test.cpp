// Both ends of a channel use the same addresses here, so that ThreadSanitizer can follow them.
#include "transport/shm/channel.hpp"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <set>
#include <thread>

namespace ucg {
namespace {

class Channels : public testing::Test {
 protected:
  Arena our_arena{1}, their_arena{2};
  Ring& our_ring = *our_arena.take_ring();
  Ring& their_ring = *their_arena.take_ring();
  Channel ours{our_arena, our_ring, their_arena.memory(), their_ring};
  Channel theirs{their_arena, their_ring, our_arena.memory(), our_ring};
};

std::vector<std::byte> content(std::uint32_t number) {
  return {number % 7 == 0 ? 1000 + (number % 999) : number % 400, static_cast<std::byte>(number)};
}

void send(Channel& channel, Arena& arena, Tag tag, std::uint32_t number) {
  const std::vector<std::byte> data = content(number);
  while (!channel.has_room()) std::this_thread::yield();
  if (data.size() <= Cell::capacity)
    channel.push({tag}, Region::of(data), Protocol::cell);
  else
    channel.push_slot(
        {tag}, arena.fill_slot(arena.common_slots(), Region::of(data), 0, channel.slot_writer()),
        data.size());
}

bool receives(Channel& channel, Tag tag, std::uint32_t number) {
  while (true) {
    if (const std::optional<Fragment> fragment = channel.peek(tag)) {
      const bool right = std::ranges::equal(fragment->data, content(number));
      channel.pop(tag);
      return right;
    }
    std::this_thread::yield();
  }
}

// As a Sleeper does, except that nothing but a ring ends the second sleep in time.
template <typename Condition>
bool sleeps_until(Arena& arena, Condition holds) {
  Doorbell& doorbell = arena.doorbell();
  while (true) {
    const bool is_first_sleep = doorbell.listen();
    if (holds()) break;
    pollfd ring{doorbell.descriptor(), POLLIN};
    if (poll(&ring, 1, is_first_sleep ? 1 : 30'000) == 0 && !is_first_sleep) return false;
  }
  doorbell.stop_listening();
  return true;
}

std::ptrdiff_t absent_pages_of(Ring& ring) {
  const std::size_t page = getpagesize();
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(&ring) % page;
  std::vector<unsigned char> pages((into_page + sizeof ring + page - 1) / page);
  EXPECT_EQ(mincore(reinterpret_cast<std::byte*>(&ring) - into_page, into_page + sizeof ring,
                    pages.data()),
            0);
  return std::ranges::count_if(pages, [](unsigned char state) { return (state & 1U) == 0; });
}

TEST_F(Channels, TakeAllPagesOfTheirRingAtItsFirstUse) {
  constexpr int populate_write = 23;
  if (madvise(nullptr, 0, populate_write) != 0) GTEST_SKIP() << "it needs Linux 5.14";
  if (absent_pages_of(our_ring) < 2) GTEST_SKIP() << "the pages are larger than a ring";
  send(ours, our_arena, 1, 1);
  EXPECT_EQ(absent_pages_of(our_ring), 0);
  EXPECT_GT(absent_pages_of(their_ring), 0);
  EXPECT_TRUE(receives(theirs, 1, 1));
}

TEST_F(Channels, WakeASleeperForEachFragmentAndForRoomToSend) {
  constexpr int fragments = 20'000;
  const auto dawdle = [](std::mt19937& random) {
    if (random() % 512 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
    for (unsigned spins = random() % 256; spins > 0; --spins) cpu_relax();
  };
  const std::jthread sender([&] {
    std::mt19937 random(1);
    for (int sent = 0; sent < fragments; ++sent, dawdle(random)) {
      ASSERT_TRUE(sleeps_until(our_arena, [this] { return ours.has_room(); }));
      ours.push({1}, {}, Protocol::cell);
    }
  });
  std::mt19937 random(2);
  for (int received = 0; received < fragments; ++received, dawdle(random)) {
    ASSERT_TRUE(sleeps_until(their_arena, [this] { return theirs.peek(1).has_value(); }));
    theirs.pop(1);
  }
}

TEST_F(Channels, KeepEachTagInOrderWhileTheirCountersWrap) {
  constexpr std::uint32_t pairs = 70000;
  const std::jthread sender([this] {
    for (std::uint32_t number = 0; number < pairs; ++number)
      for (const Tag tag : {1, 2}) send(ours, our_arena, tag, number + tag);
  });
  std::uint32_t right = 0;
  for (std::uint32_t number = 0; number < pairs; ++number)
    for (const Tag tag : {2, 1}) right += receives(theirs, tag, number + tag) ? 1 : 0;
  EXPECT_EQ(right, 2 * pairs);
}

TEST_F(Channels, IgnoreTheOldAcknowledgementInACellThatHasWaited) {
  send(theirs, their_arena, 9, 1);
  for (std::uint32_t number = 0; number < 65536 - 8; ++number) {
    send(ours, our_arena, 1, number);
    ASSERT_TRUE(receives(theirs, 1, number));
  }
  ours.collect();
  while (ours.has_room()) send(ours, our_arena, 1, 7);
  EXPECT_TRUE(receives(ours, 9, 1));  // it acknowledges 0 cells, which now looks like 8 more
  EXPECT_EQ(ours.slots_held(), Ring::depth);
}

TEST_F(Channels, AcknowledgeCellsInBatchesAndASlotAtOnce) {
  for (std::uint32_t cells = 1; cells <= 100; ++cells) {
    send(ours, our_arena, 1, 1);
    ASSERT_TRUE(receives(theirs, 1, 1));
    EXPECT_EQ(ours.collect(), cells % 8);
  }
  send(ours, our_arena, 1, 7);
  EXPECT_EQ(ours.slots_held(), 1);
  ASSERT_TRUE(receives(theirs, 1, 7));
  EXPECT_EQ(ours.collect(), 0);
  EXPECT_EQ(ours.slots_held(), 0);
}

TEST_F(Channels, KeepTheAcknowledgementThatACellHasBroughtAheadOfTheRing) {
  for (std::uint32_t cells = 1; cells <= 11; ++cells) {
    send(ours, our_arena, 1, 1);
    ASSERT_TRUE(receives(theirs, 1, 1));
  }
  send(theirs, their_arena, 1, 1);
  ASSERT_TRUE(receives(ours, 1, 1));
  EXPECT_EQ(ours.collect(), 0);
}

TEST_F(Channels, MakeRoomEvenBehindAWantedFragment) {
  for (std::uint32_t number = 0; number < Ring::depth; ++number)
    send(ours, our_arena, number % 2, number);
  EXPECT_TRUE(theirs.peek(0));
  EXPECT_FALSE(ours.has_room());
  theirs.set_all_aside();
  EXPECT_EQ(ours.collect(), 0);
  for (std::uint32_t number = 0; number < Ring::depth; ++number)
    EXPECT_TRUE(receives(theirs, number % 2, number));
}

TEST_F(Channels, ShareASlotOnlyForTheSameDataAndStamp) {
  const std::vector<std::byte> data = content(7);
  const Slot slot =
      our_arena.fill_slot(our_arena.common_slots(), Region::of(data), 5, ours.slot_writer());
  EXPECT_EQ(our_arena.share_slot(Region::of(data), 5), slot);
  EXPECT_EQ(our_arena.share_slot(Region::of(data), 6), no_slot);
  EXPECT_EQ(our_arena.share_slot(Region::of(data).slice(0, 600), 5), no_slot);
  our_arena.give_back(slot);
  while (our_arena.common_slots().has_free_slot())
    EXPECT_NE(
        our_arena.fill_slot(our_arena.common_slots(), Region::of(data), 0, ours.slot_writer()),
        slot);
  our_arena.give_back(slot);
  EXPECT_EQ(our_arena.fill_slot(our_arena.common_slots(), Region::of(data), 0, ours.slot_writer()),
            slot);
}

class ReturnableSlots : public Channels {
 protected:
  ReturnableSlots() {
    held.hold(our_arena, slot);
    ours.push_slot({1}, slot, data.size(), Protocol::returnable_slot);
  }
  bool is_free() { return our_arena.common_slots().first_free_slot() == slot; }

  const std::vector<std::byte> data = content(7);
  const Slot slot = our_arena.fill_returnable_slot(our_arena.common_slots(), Region::of(data));
  HeldSlots held;
};

TEST_F(ReturnableSlots, ComeBackWithWhatTheirReaderHasWritten) {
  std::byte* writable = theirs.returnable_slot(theirs.peek(1).value_or(Fragment{}).data);
  ASSERT_NE(writable, nullptr);
  std::fill_n(writable, data.size(), std::byte{9});
  theirs.return_slot({1});
  theirs.pop(1);

  EXPECT_EQ(ours.collect(), 0);
  EXPECT_FALSE(is_free());
  EXPECT_TRUE(std::ranges::equal(ours.peek(1).value_or(Fragment{}).data,
                                 std::vector(data.size(), std::byte{9})));
  ours.pop(1);
  held.release();
  EXPECT_TRUE(is_free());
}

TEST_F(ReturnableSlots, StayLentWhenTheirSenderLeavesItsCall) {
  held.release();
  ours.collect();
  EXPECT_FALSE(is_free());
  EXPECT_TRUE(receives(theirs, 1, 7));
  ours.collect();
  EXPECT_TRUE(is_free());
}

TEST_F(ReturnableSlots, CannotBeWrittenOnceTheyHaveBeenSetAside) {
  theirs.set_all_aside();
  ours.push_slot({1}, our_arena.fill_returnable_slot(our_arena.common_slots(), Region::of(data)),
                 data.size(), Protocol::returnable_slot);
  EXPECT_EQ(theirs.returnable_slot(theirs.peek(1).value_or(Fragment{}).data), nullptr);
}

TEST_F(Channels, KeepRepliesInOrderWhileTheirCountersWrap) {
  std::uint32_t posted = 0;
  for (std::uint32_t call = 0; call < 70'000;) {
    while (ours.post_reply({.tag = posted, .call = posted})) ++posted;
    ASSERT_EQ(posted - call, Ring::reply_depth);
    for (; call < posted; ++call) ASSERT_TRUE(theirs.take_reply({.tag = call, .call = call}));
  }
  EXPECT_FALSE(theirs.take_reply({.tag = posted, .call = posted}));
}

TEST(Slots, ANeighbourOnALargeNodeHasItsOwn) {
  const SlotCounts counts = SlotCounts::for_node(48);
  Arena arena(1, counts);
  SlotWriter writer;
  std::set<Slot> all;
  const std::vector<std::byte> data = content(7);
  const auto drain = [&](SlotPool& pool) {
    while (pool.has_free_slot()) all.insert(arena.fill_slot(pool, Region::of(data), 0, writer));
  };
  drain(arena.common_slots());
  for (int neighbor = 0; neighbor < 47; ++neighbor) drain(*arena.slots_of(*arena.take_ring()));
  EXPECT_EQ(all.size(), counts.total());
  EXPECT_EQ(*all.rbegin(), counts.total() - 1);
  EXPECT_EQ(arena.slots_of(*arena.take_ring()), nullptr);
}

TEST(Slots, ThoseThatARankCanTouchStayWithin25MiBUpTo48Ranks) {
  for (std::uint32_t ranks = 1; ranks <= 48; ++ranks) {
    const SlotCounts counts = SlotCounts::for_node(ranks);
    const std::size_t touched = counts.total() + ((ranks - 1) * (counts.common + counts.each));
    EXPECT_LE(touched * ArenaMemory::slot_bytes, 25U << 20U) << ranks;
  }
}

}  // namespace
}  // namespace ucg
