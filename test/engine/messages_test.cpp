// Messages between two members, and aborting a group.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <numeric>
#include <random>

#include "transport/link.hpp"
#include "ucg/group.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

using testing::HasSubstr;
using Data = std::vector<std::int64_t>;

struct Message {
  Message(ucg_group_h group, bool is_send, std::uint32_t peer, std::uint64_t tag, Data its_data)
      : data(std::move(its_data)) {
    const ucg_message_params_t params{.field_mask = UCG_MESSAGE_PARAM_FIELD_INFO,
                                      .peer = peer,
                                      .tag = tag,
                                      .buffer = data.data(),
                                      .bytes = data.size() * sizeof(std::int64_t),
                                      .info = &info};
    EXPECT_EQ((is_send ? ucg_message_send : ucg_message_recv)(group, &params, &request), UCS_OK);
  }
  ucs_status_t status() const { return ucg_request_test(request); }

  Data data;
  ucg_message_info_t info{};
  ucg_request_h request = nullptr;
};

class Messages : public testing::TestWithParam<const char*> {
 protected:
  Message& send(std::uint32_t from, std::uint32_t to, std::uint64_t tag, Data data) {
    return messages.emplace_back(world.group(from), true, to, tag, std::move(data));
  }
  Message& receive(std::uint32_t from, std::uint32_t to, std::uint64_t tag, std::size_t count) {
    return messages.emplace_back(world.group(to), false, from, tag, Data(count, -1));
  }

  std::deque<Message> messages;
  World world{3, {{"SHM", GetParam()}}, {}, UCG_CONTEXT_FLAG_DETECT_FAILURES};
};

INSTANTIATE_TEST_SUITE_P(SharedMemory, Messages, testing::Values("y", "n"));

// Each side posts in its own order, as far as that keeps the order within a tag.
TEST_P(Messages, MatchByTagAndInOrderAmongCollectives) {
  struct Planned {
    std::uint32_t from, to;
    std::uint64_t tag;
    Data data;
  };
  std::minstd_rand random(1);
  for (int round = 0; round < 20; ++round) {
    std::vector<Planned> plan;
    for (std::int64_t number = 0; number < 24; ++number) {
      const std::uint32_t from = random() % 3;
      const std::size_t count = std::to_array({0, 1, 100, 3000, 100'000})[random() % 5];
      plan.push_back({from, static_cast<std::uint32_t>((from + 1 + random() % 2) % 3),
                      (random() % 3) << 40U, Data(count, number)});
    }
    const auto send_all = [&] {
      for (const Planned& it : plan) send(it.from, it.to, it.tag, it.data);
    };
    if (round % 2 == 0) send_all();
    std::vector<Data> sums(3, Data(5000, 1));
    for (const int rank : {0, 1, 2}) start(world.group(rank), sum_in_place(sums[rank]));
    world.progress(round);
    std::vector<Planned> by_tag = plan;
    std::ranges::stable_sort(by_tag, std::greater(), &Planned::tag);
    std::vector<const Message*> receives;
    receives.reserve(by_tag.size());
    for (const Planned& it : by_tag)
      receives.push_back(&receive(it.from, it.to, it.tag, it.data.size() + 1));
    if (round % 2 == 1) send_all();
    world.finish();

    for (const Message& message : messages) ASSERT_EQ(message.status(), UCS_OK);
    for (std::size_t i = 0; i < by_tag.size(); ++i) {
      EXPECT_EQ(receives[i]->info.bytes, by_tag[i].data.size() * sizeof(std::int64_t));
      by_tag[i].data.push_back(-1);
      EXPECT_TRUE(receives[i]->data == by_tag[i].data);
    }
    EXPECT_THAT(sums, testing::Each(Data(5000, 3)));
    messages.clear();
  }
}

TEST_P(Messages, AReceiveFromAnyMemberKeepsItsPlaceAmongTheOthers) {
  const Message& first = receive(1, 0, 7, 1);
  const Message& second = receive(UCG_ANY_MEMBER, 0, 7, 1);
  const Message& third = receive(1, 0, 7, 1);
  const Message& other_tag = receive(UCG_ANY_MEMBER, 0, 8, 1);
  world.progress(100);
  for (const std::int64_t number : {1, 2, 3}) send(1, 0, 7, {number});
  send(2, 0, 8, {4});
  world.finish();
  EXPECT_EQ(Data({first.data[0], second.data[0], third.data[0], other_tag.data[0]}),
            Data({1, 2, 3, 4}));
  EXPECT_EQ(second.info.sender, 1U);
  EXPECT_EQ(other_tag.info.sender, 2U);
}

TEST_P(Messages, OneThatIsTooLongFailsOnlyItsReceive) {
  testing::internal::CaptureStderr();
  const Message& too_long = send(1, 0, 0, Data(100'000, 1));
  send(1, 0, 0, Data(100'000, 2));
  const Message& first = receive(1, 0, 0, 5);
  const Message& second = receive(1, 0, 0, 100'000);
  world.finish();
  EXPECT_THAT(
      testing::internal::GetCapturedStderr(),
      HasSubstr(
          "recv on a group of 3 ranks: rank 1 sends 800000 bytes, but rank 0 has room for 40"));
  EXPECT_EQ(too_long.status(), UCS_OK);
  EXPECT_EQ(first.status(), UCS_ERR_MESSAGE_TRUNCATED);
  EXPECT_EQ(first.data, Data(5, -1));
  EXPECT_TRUE(second.status() == UCS_OK && second.data == Data(100'000, 2));
}

TEST_P(Messages, ThoseThatNobodyReceivesGoWithTheirGroup) {
  const World::Groups others = world.new_groups();
  const Message& unwanted = messages.emplace_back(others[1], true, 0, 5, Data(3000, 1));
  send(1, 0, 5, {2});
  const Message& wanted = receive(1, 0, 5, 1);
  world.finish();
  ASSERT_TRUE(unwanted.status() == UCS_OK && wanted.data == Data{2});
  const Group& group = *reinterpret_cast<Group*>(others[0]);
  Link& link = *group.link_to(1);
  const Tag tag = Envelope{5}.tag_in(group.id());
  EXPECT_TRUE(link.peek(tag));
  ucg_group_destroy(others[0]);
  EXPECT_FALSE(link.peek(tag));
}

TEST_P(Messages, ThePeerMustBeAnotherMember) {
  testing::internal::CaptureStderr();
  ucg_request_h request = nullptr;
  for (const std::uint32_t peer : {0U, 3U, UCG_ANY_MEMBER}) {
    const ucg_message_params_t params{.peer = peer};
    EXPECT_EQ(ucg_message_send(world.group(0), &params, &request), UCS_ERR_INVALID_PARAM);
  }
  EXPECT_EQ(occurrences(testing::internal::GetCapturedStderr(), "its peer is not another member"),
            3U);
}

TEST_P(Messages, AReceiveFromAnyMemberOutlastsAllButTheLast) {
  testing::internal::CaptureStderr();
  for (const int rank : {0, 1, 2}) start(world.group(rank), barrier);
  world.finish();
  const Message& waiting = receive(UCG_ANY_MEMBER, 0, 0, 1);
  world.end(1);
  EXPECT_EQ(ucg_request_wait_for(waiting.request, 700'000'000), UCS_INPROGRESS);
  world.end(2);
  EXPECT_EQ(ucg_request_wait(waiting.request), UCS_ERR_CONNECTION_RESET);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("has died or cannot be reached"));
}

TEST_P(Messages, AnAbortEndsEveryRequestOfTheGroupOnAllMembers) {
  testing::internal::CaptureStderr();
  const World::Groups others = world.new_groups();
  world.finish();
  const Message& own = receive(1, 0, 0, 1);
  const Message& elsewhere = receive(0, 2, 0, 1);
  ucg_request_h collective = start(world.group(1), barrier);
  world.progress(10);
  ucg_group_abort(world.group(0));
  world.finish();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("rank 0 has aborted the group"));
  for (const ucs_status_t status : {own.status(), elsewhere.status(), ucg_request_test(collective)})
    EXPECT_EQ(status, UCS_ERR_CANCELED);
  world.run(
      [&](std::uint32_t rank) { EXPECT_EQ(ucg_collective_run(others[rank], &barrier), UCS_OK); });
}

}  // namespace
}  // namespace ucg::test
