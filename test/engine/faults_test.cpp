// Failure detection among the contexts of one process. test/engine/hosts kills real processes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "world.hpp"

namespace ucg::test {
namespace {

using testing::HasSubstr;
using Data = std::vector<std::int64_t>;

class Faults : public testing::TestWithParam<const char*> {
 protected:
  Faults() { testing::internal::CaptureStderr(); }
  ~Faults() override {
    if (capturing_) messages();
  }

  static World detecting(std::uint32_t size, const std::map<std::uint32_t, Variables>& own = {}) {
    return World(size, {{"SHM", GetParam()}}, own, UCG_CONTEXT_FLAG_DETECT_FAILURES);
  }

  static void meet(const World& world) {
    for (std::uint32_t rank = 0; rank < world.size(); ++rank) start(world.group(rank), barrier);
    world.finish();
  }

  std::string messages() {
    capturing_ = false;
    return testing::internal::GetCapturedStderr();
  }

 private:
  bool capturing_ = true;
};

INSTANTIATE_TEST_SUITE_P(SharedMemory, Faults, testing::Values("y", "n"));

TEST_P(Faults, AllWhoDependOnALostRankAreToldAndCanGoOn) {
  World world = detecting(5);
  meet(world);
  world.end(4);
  std::vector<Data> data(4, Data(100000));
  std::vector<ucg_request_h> requests;
  for (const int rank : {0, 1, 2, 3})
    requests.push_back(start(world.group(rank), sum_in_place(data[rank])));
  world.finish();
  for (ucg_request_h request : requests)
    EXPECT_EQ(ucg_request_test(request), UCS_ERR_CONNECTION_RESET);
  EXPECT_EQ(occurrences(messages(), "but rank 4 has died or cannot be reached\n"), 4);

  data.assign(4, Data(100000, 1));
  Board board(4);
  for (const int rank : {0, 1, 2, 3}) {
    const ucg_group_params_t params = board.params(rank);
    ucg_group_h survivors = nullptr;
    ASSERT_EQ(ucg_group_create(world.context(rank), &params, &survivors), UCS_OK);
    start(survivors, sum_in_place(data[rank]));
  }
  world.finish();
  EXPECT_EQ(data, std::vector(4, Data(100000, 4)));
}

TEST_P(Faults, ARankThatIsLostBeforeItsFirstCallIsNamed) {
  World world = detecting(2);
  world.finish();
  world.end(1);
  EXPECT_EQ(ucg_collective_run(world.group(0), &barrier), UCS_ERR_CONNECTION_RESET);
  EXPECT_THAT(messages(), HasSubstr("rank 0 still waits for rank 1, but rank 1 has died"));
}

TEST_P(Faults, ARankThatHasDoneItsPartMayGoWhileAnotherIsLate) {
  World world = detecting(3);
  for (const int rank : {0, 1, 2}) ucg_group_set_algorithm(world.group(rank), UCG_GATHER, "linear");
  std::vector<Data> data(3, Data(3));
  const auto gather = [&](std::uint32_t rank) {
    ucg_collective_params_t params = bcast(data[rank], 0);
    params.collective = UCG_GATHER;
    params.send_buffer = &(data[rank][rank] = 10 + rank);
    params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_FLAGS;
    params.flags = UCG_COLLECTIVE_FLAG_IN_PLACE;
    params.count = 1;
    return start(world.group(rank), params);
  };
  for (const int rank : {0, 1, 2}) gather(rank);
  world.finish();

  data[0] = Data(3);
  ucg_request_h root = gather(0);
  ASSERT_EQ(ucg_request_wait(gather(2)), UCS_OK);
  world.end(2);
  for (int patrol = 0; patrol < 4; ++patrol) {
    world.progress(10);
    std::this_thread::sleep_for(std::chrono::milliseconds(210));
  }
  gather(1);
  world.finish();
  EXPECT_EQ(ucg_request_test(root), UCS_OK);
  EXPECT_EQ(data[0], (Data{10, 11, 12}));
}

TEST_P(Faults, ARankThatFailedBeforeTheyEverTalkedAnswersWhenAsked) {
  const World world = detecting(2, {{0, {{"TIMEOUT", "1ms"}}}});
  ASSERT_EQ(ucg_collective_run(world.group(0), &barrier), UCS_ERR_TIMED_OUT);  // during set-up
  ucg_request_h request = start(world.group(1), barrier);
  world.finish();
  EXPECT_EQ(ucg_request_test(request), UCS_ERR_TIMED_OUT);
  EXPECT_THAT(messages(), HasSubstr("another rank has reached its time limit"));
}

// One rank gives up in mid-transfer and reuses its buffer, and only then does the other arrive.
TEST_P(Faults, ALatePeerNeitherReadsNorWritesTheBufferOfAFailedCall) {
  for (const std::uint32_t root : {0, 1}) {
    const World world = detecting(2, {{0, {{"TIMEOUT", "500ms"}}}});
    meet(world);
    std::vector data = {Data(1 << 19, root == 0 ? 7 : 0), Data(1 << 19, root == 1 ? 7 : 0)};
    ASSERT_EQ(ucg_request_wait(start(world.group(0), bcast(data[0], root))), UCS_ERR_TIMED_OUT);
    std::ranges::fill(data[0], -1);
    ucg_request_h late = start(world.group(1), bcast(data[1], root));
    world.finish();
    EXPECT_EQ(std::ranges::count(data[0], -1), data[0].size());
    EXPECT_EQ(std::ranges::count(data[1], -1), 0);
    EXPECT_TRUE(ucg_request_test(late) != UCS_OK || data[1] == Data(1 << 19, 7));
  }
}

TEST(WithoutDetection, ACallThatBreaksOffWithdrawsItsOtherReceives) {
  const World world(3, {{"SHM", "n"}, {"GATHER_ALGORITHM", "linear"}});
  for (const int rank : {0, 1, 2}) start(world.group(rank), barrier);
  world.finish();
  const Data sent(2, 7);
  Data gathered(3);
  const auto gather = [&](std::uint32_t rank, std::size_t count) {
    ucg_collective_params_t params = bcast(gathered, 0);
    params.collective = UCG_GATHER;
    params.send_buffer = sent.data();
    params.count = count;
    return start(world.group(rank), params);
  };
  ucg_request_h root = gather(0, 1);
  gather(1, 2);
  while (ucg_request_test(root) == UCS_INPROGRESS) world.progress();
  EXPECT_EQ(ucg_request_test(root), UCS_ERR_MESSAGE_TRUNCATED);
  gather(2, 1);
  world.progress(10000);
  EXPECT_EQ(gathered[2], 0);
}

}  // namespace
}  // namespace ucg::test
