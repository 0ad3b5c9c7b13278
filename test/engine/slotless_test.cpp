// Calls still end, and rightly, while late ranks hold all of a sender's slots.
#include <gtest/gtest.h>

#include "trial.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

constexpr std::uint32_t ranks = 16;

// A Scatterv on a group of its own, whose receivers come late.
class Backlog {
 public:
  Backlog(World& world, std::uint32_t root, std::uint32_t first, std::uint32_t receivers,
          std::size_t bytes = share)
      : groups_(world.new_groups()), root_(root) {
    std::fill_n(counts_.begin() + first, receivers, bytes);
    begin();
    post_the_rest();
    world.finish();  // opens the links
  }

  void begin() { post(root_); }
  void post_the_rest() {
    for (std::uint32_t rank = 0; rank < ranks; ++rank)
      if (rank != root_) post(rank);
  }

 private:
  static constexpr std::size_t share = 256 << 10U;  // an eighth of the slots

  void post(std::uint32_t rank) {
    start(groups_[rank],
          {.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA | UCG_COLLECTIVE_PARAM_FIELD_ROOT |
                         UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS,
           .collective = UCG_SCATTERV,
           .root = root_,
           .send_buffer = sent_.data(),
           .recv_buffer = &received_[rank * share],
           .count = counts_[rank],
           .type = UCG_TYPE_UINT8,
           .send_blocks = {counts_.data(), places_.data()}});
  }

  World::Groups groups_;
  std::uint32_t root_;
  std::vector<std::size_t> counts_ = std::vector<std::size_t>(ranks);
  std::vector<std::ptrdiff_t> places_ = std::vector<std::ptrdiff_t>(ranks);
  std::vector<char> sent_ = std::vector<char>(share), received_ = std::vector<char>(ranks * share);
};

class Slotless : public testing::Test {
 protected:
  void run(ucg_collective_t collective) const {
    world.run([&](std::uint32_t rank) {
      const Trial trial({.collective = collective, .size = ranks, .root = 1, .count = 500}, rank);
      EXPECT_EQ(ucg_collective_run(world.group(rank), &trial.params()), UCS_OK);
      EXPECT_TRUE(trial.right()) << ucg_collective_name(collective) << " on rank " << rank;
    });
  }

  World world{ranks,
              {{"SINGLE_COPY", "n"},
               {"REDUCE_ALGORITHM", "linear"},
               {"GATHER_ALGORITHM", "linear"},
               {"ALLREDUCE_ALGORITHM", "recursive_doubling"}}};
};

TEST_F(Slotless, AShortMessageGoesInCells) {
  Backlog of_0(world, 0, 8, 8);
  run(UCG_REDUCE);
  run(UCG_GATHER);
  of_0.begin();
  run(UCG_REDUCE);
  run(UCG_GATHER);
  of_0.post_the_rest();
  world.finish();
}

TEST_F(Slotless, TwoRanksExchangeThroughRingsThatAnotherLaneFills) {
  Backlog of_0(world, 0, 8, 8);
  Backlog of_1(world, 1, 8, 8);
  run(UCG_ALLREDUCE);
  // The first leaves room for only a part of the Allreduce's message.
  for (const std::size_t bytes : {10'000, 200'000}) {
    Backlog from_0_to_1(world, 0, 1, 1, bytes);
    Backlog from_1_to_0(world, 1, 0, 1, bytes);
    for (Backlog* each : {&of_0, &of_1, &from_0_to_1, &from_1_to_0}) each->begin();
    run(UCG_ALLREDUCE);
    for (Backlog* each : {&of_0, &of_1, &from_0_to_1, &from_1_to_0}) each->post_the_rest();
    world.finish();
  }
}

}  // namespace
}  // namespace ucg::test
