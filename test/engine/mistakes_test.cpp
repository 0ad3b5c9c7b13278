// Calls in which one member has a wrong count or argument.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "world.hpp"

namespace ucg::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Data = std::vector<std::int64_t>;
using Statuses = std::vector<ucs_status_t>;

constexpr std::array forms{UCG_FORM_BLOCKING, UCG_FORM_NON_BLOCKING, UCG_FORM_PERSISTENT};
// In elements: a cell, a slot or packet, several of those, and a single copy or rendezvous.
constexpr std::array<std::size_t, 4> counts{2, 500, 7000, 100'000};

ucs_status_t run(ucg_group_h group, const ucg_collective_params_t& params, ucg_form_t form) {
  if (form == UCG_FORM_BLOCKING) return ucg_collective_run(group, &params);
  ucg_request_h request = nullptr;
  const auto make = form == UCG_FORM_PERSISTENT ? ucg_collective_init : ucg_collective_start;
  if (const ucs_status_t refusal = make(group, &params, &request)) return refusal;
  if (form == UCG_FORM_PERSISTENT) ucg_request_start(request);
  const ucs_status_t status = ucg_request_wait(request);
  ucg_request_free(request);
  return status;
}

class Mistakes : public testing::TestWithParam<const char*> {
 protected:
  Mistakes() { testing::internal::CaptureStderr(); }
  ~Mistakes() override {
    if (capturing_) messages();
  }

  // Each rank makes its call. The next call in the same form must then be right.
  Statuses call(ucg_form_t form, const std::function<ucs_status_t(std::uint32_t)>& body) const {
    Statuses statuses(world.size());
    world.run([&](std::uint32_t rank) {
      statuses[rank] = body(rank);
      Data next(600, rank + 1);
      EXPECT_EQ(run(world.group(rank), sum_in_place(next), form), UCS_OK);
      EXPECT_EQ(next, Data(600, 6));
    });
    return statuses;
  }

  // Rank r sends sent[r] elements to rank 0, which has `room` for each.
  Statuses gatherv(ucg_form_t form, std::array<std::size_t, 3> sent, std::size_t room) {
    gathered.assign(3 * room, -1);
    const std::array<std::size_t, 3> rooms{room, room, room};
    const std::array<std::ptrdiff_t, 3> places{0, std::ptrdiff_t(room), std::ptrdiff_t(2 * room)};
    return call(form, [&](std::uint32_t rank) {
      const Data own(sent[rank], rank);
      return run(
          world.group(rank),
          {.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA | UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS |
                         UCG_COLLECTIVE_PARAM_FIELD_RECEIVED,
           .collective = UCG_GATHERV,
           .send_buffer = own.data(),
           .recv_buffer = gathered.data(),
           .count = own.size(),
           .type = UCG_TYPE_INT64,
           .recv_blocks = {rooms.data(), places.data()},
           .received = rank == 0 ? received.data() : nullptr},
          form);
    });
  }

  std::string messages() {
    capturing_ = false;
    return testing::internal::GetCapturedStderr();
  }

  const World world{3, {{"SHM", GetParam()}}};
  Data gathered;
  std::array<std::size_t, 3> received{};

 private:
  bool capturing_ = true;
};

INSTANTIATE_TEST_SUITE_P(SharedMemory, Mistakes, testing::Values("y", "n"));

TEST_P(Mistakes, ABcastOfAnotherLengthFailsAndWritesNothing) {
  for (const ucg_form_t form : forms)
    for (const std::size_t count : counts)
      for (const std::size_t expected : {count / 2, count + 1}) {
        std::vector data = {Data(count, 7), Data(count), Data(expected)};
        const Statuses statuses = call(form, [&](std::uint32_t rank) {
          return run(world.group(rank), bcast(data[rank], 0), form);
        });
        EXPECT_EQ(statuses[2], UCS_ERR_MESSAGE_TRUNCATED);
        EXPECT_EQ(data[2], Data(expected));
        EXPECT_TRUE(statuses[1] != UCS_OK || data[1] == data[0]);
      }
  EXPECT_THAT(messages(),
              HasSubstr("ranks differ in the size in bytes: 8 on rank 2 but 16 on rank"));
}

TEST_P(Mistakes, EqualSegmentsDoNotHideAnotherLength) {
  std::vector data = {Data(2 << 20, 7), Data(1 << 20), Data(1 << 20)};
  const Statuses statuses = call(UCG_FORM_BLOCKING, [&](std::uint32_t rank) {
    ucg_group_set_algorithm(world.group(rank), UCG_BCAST, "chain");
    return run(world.group(rank), bcast(data[rank], 0), UCG_FORM_BLOCKING);
  });
  EXPECT_EQ(statuses[1], UCS_ERR_MESSAGE_TRUNCATED);
  EXPECT_EQ(statuses[2], UCS_ERR_MESSAGE_TRUNCATED);
}

TEST_P(Mistakes, SizesThatChooseDifferentAlgorithmsLeaveNobodyWaiting) {
  for (const ucg_form_t form : forms) {
    const Statuses statuses = call(form, [&](std::uint32_t rank) {
      Data data(rank == 1 ? 1 << 19 : 1);
      return run(world.group(rank), sum_in_place(data), form);
    });
    EXPECT_EQ(statuses, Statuses(3, UCS_ERR_MESSAGE_TRUNCATED));
  }
}

TEST_P(Mistakes, APrivateReceiveCountIsAnUpperBound) {
  for (const ucg_form_t form : forms)
    for (const std::size_t count : counts) {
      EXPECT_EQ(gatherv(form, {count, 1, count / 2}, count), Statuses(3, UCS_OK));
      Data expected(3 * count, -1);
      std::fill_n(expected.begin(), count, 0);
      expected[count] = 1;
      std::fill_n(&expected[2 * count], count / 2, 2);
      EXPECT_EQ(gathered, expected);
      EXPECT_THAT(received, ElementsAre(8 * count, 8, 8 * (count / 2)));
    }
}

TEST_P(Mistakes, APrivateMessageThatIsTooLongIsDiscardedWhole) {
  for (const ucg_form_t form : forms)
    for (const std::size_t count : counts) {
      EXPECT_THAT(gatherv(form, {count, count + 1, count}, count),
                  ElementsAre(UCS_ERR_MESSAGE_TRUNCATED, UCS_OK, UCS_OK));
      EXPECT_EQ(std::ranges::count(gathered, -1), count);
      EXPECT_EQ(std::ranges::count(gathered, 2), count);
    }
  EXPECT_THAT(messages(), HasSubstr("rank 1 sends 24 bytes, but rank 0 has room for 16"));
}

TEST_P(Mistakes, AMessageThatIsNeverSentFailsItsReceiver) {
  EXPECT_THAT(gatherv(UCG_FORM_BLOCKING, {5, 0, 5}, 5),
              ElementsAre(UCS_ERR_MESSAGE_TRUNCATED, UCS_OK, UCS_OK));
}

TEST_P(Mistakes, ABadArgumentFailsThoseWhoWaitForItsRank) {
  for (const ucg_form_t form : forms)
    for (const std::size_t count : counts) {
      const Statuses statuses = call(form, [&](std::uint32_t rank) {
        Data data(count);
        ucg_collective_params_t params = sum_in_place(data);
        if (rank == 1) params.recv_buffer = nullptr;
        return run(world.group(rank), params, form);
      });
      EXPECT_EQ(statuses, Statuses(3, UCS_ERR_INVALID_PARAM));
    }
}

TEST_P(Mistakes, GathervChecksItsBufferOffTheRootToo) {
  const ucg_collective_params_t params{.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA,
                                       .collective = UCG_GATHERV,
                                       .count = 1,
                                       .type = UCG_TYPE_INT64};
  const Statuses statuses = call(UCG_FORM_BLOCKING, [&](std::uint32_t rank) {
    return rank == 0 ? ucg_collective_skip(world.group(rank), UCG_FORM_BLOCKING, UCS_OK)
                     : ucg_collective_run(world.group(rank), &params);
  });
  EXPECT_THAT(statuses, ElementsAre(UCS_OK, UCS_ERR_INVALID_PARAM, UCS_ERR_INVALID_PARAM));
}

TEST_P(Mistakes, ACallerThatSkipsACallPassesItsReasonOn) {
  for (const ucg_form_t form : forms) {
    const Statuses statuses = call(form, [&](std::uint32_t rank) {
      return rank == 2 ? ucg_collective_skip(world.group(rank), form, UCS_ERR_NO_MEMORY)
                       : run(world.group(rank), barrier, form);
    });
    EXPECT_EQ(statuses, Statuses(3, UCS_ERR_NO_MEMORY));
  }
}

TEST_P(Mistakes, AHintOnOneRankAloneFailsTheCallOnAll) {
  Statuses statuses(world.size());
  world.run([&](std::uint32_t rank) {
    EXPECT_EQ(ucg_collective_run(world.group(rank), &barrier), UCS_OK);
    if (rank == 1) ucg_group_set_algorithm(world.group(rank), UCG_ALLREDUCE, "ring");
    Data data(1);
    statuses[rank] = run(world.group(rank), sum_in_place(data), UCG_FORM_BLOCKING);
  });
  EXPECT_THAT(statuses, testing::Not(Contains(UCS_OK)));
  EXPECT_THAT(messages(), HasSubstr("rank 1 has a new hint"));
}

}  // namespace
}  // namespace ucg::test
