// Random programs under a seeded scheduler. The verifier proves schedules, and this explores the
// orders in which the executor can meet their messages.
#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <random>
#include <semaphore>

#include "algorithms/collective.hpp"
#include "trial.hpp"
#include "world.hpp"

namespace ucg::test {
namespace {

std::size_t below(std::mt19937& random, std::size_t limit) { return random() % limit; }

// Only one rank runs at any time, and the seed decides which. A rank has a thread only so that it
// can be stopped in the middle of a blocking call.
class Scheduler {
 public:
  Scheduler(std::uint32_t size, unsigned seed) : random_(seed), weights_(size, 1) {
    for (std::uint32_t rank = 0; rank < size; ++rank) turns_.emplace_back(rank == 0 ? 1 : 0);
  }

  void run(const World& world, const std::function<void(std::uint32_t)>& body) {
    world.run([&](std::uint32_t rank) {
      turns_[rank].acquire();
      current = {this, rank};
      body(rank);
      // A peer may still ask about a call.
      for (++finished_; finished_ < turns_.size(); yield())
        ucg_context_progress(world.context(rank));
      weights_[rank] = 0;
      if (const auto next = std::ranges::max_element(weights_); *next > 0)
        turns_[next - weights_.begin()].release();
    });
  }

  static void yield(void* /*unused*/ = nullptr) {
    if (const auto [self, rank] = current; self != nullptr) self->pass_from(rank);
  }

 private:
  // For long stretches, some ranks get hundreds of turns for each that another gets.
  void pass_from(std::uint32_t rank) {
    if (below(random_, 64) == 0)
      weights_[below(random_, weights_.size())] = 1U << below(random_, 9);
    const auto next =
        std::discrete_distribution<std::uint32_t>(weights_.begin(), weights_.end())(random_);
    if (next == rank) return;
    turns_[next].release();
    turns_[rank].acquire();
  }

  static inline thread_local std::pair<Scheduler*, std::uint32_t> current;
  std::mt19937 random_;
  std::vector<unsigned> weights_;
  std::deque<std::binary_semaphore> turns_;
  std::size_t finished_ = 0;
};

struct Step {
  Shape shape;
  std::size_t group;
  ucg_form_t form;
  const char* algorithm;  // null leaves the hint as it is
  std::optional<std::uint32_t> wrong_rank;
};

Step draw_step(std::mt19937& random, std::uint32_t size, std::size_t groups) {
  // In 8-byte elements, on both sides of each change of protocol.
  constexpr std::array<std::size_t, 12> counts{1,   1,    4,    5,    44,   45,
                                               500, 1024, 1025, 4100, 9000, 40000};
  const auto collective = static_cast<ucg_collective_t>(below(random, UCG_COLLECTIVE_LAST));
  Step step{{collective, size, static_cast<std::uint32_t>(below(random, size)),
             counts[below(random, counts.size())], below(random, 3) == 0, below(random, 4) == 0},
            below(random, groups),
            static_cast<ucg_form_t>(below(random, 3))};
  unsigned algorithms = 0;
  while (ucg_algorithm_name(collective, algorithms, nullptr) != nullptr) ++algorithms;
  if (below(random, 3) == 0)
    step.algorithm = ucg_algorithm_name(collective, below(random, algorithms), nullptr);
  const Geometry geometry = collective_traits[collective].geometry;
  // With 1, all of the varying counts may be 0, and such a call looks at no message.
  if (below(random, 14) == 0 && step.shape.count > 1 && geometry != Geometry::none &&
      geometry != Geometry::private_counts)
    step.wrong_rank = below(random, size);
  return step;
}

// One rank's part. It frees a call's buffers as soon as the call has ended.
class Player {
 public:
  Player(std::uint32_t rank, std::vector<int>& failures) : rank_(rank), failures_(failures) {}

  void play(const Step& step, std::size_t index, ucg_group_h group) {
    Shape shape = step.shape;
    if (step.wrong_rank == rank_) shape.count *= 2;
    if (step.algorithm != nullptr) ucg_group_set_algorithm(group, shape.collective, step.algorithm);
    Running& call = running_.emplace_back(shape, rank_, index);
    const ucg_collective_params_t& params = call.trial.params();
    if (step.form == UCG_FORM_BLOCKING) {
      judge(call, ucg_collective_run(group, &params));
      running_.pop_back();
    } else if (step.form == UCG_FORM_NON_BLOCKING) {
      call.request = start(group, params);
    } else {
      ASSERT_EQ(ucg_collective_init(group, &params, &call.request), UCS_OK);
      ASSERT_EQ(ucg_request_start(call.request), UCS_OK);
    }
  }

  // Returns how many calls are still running.
  std::size_t test() {
    running_.remove_if([this](const Running& call) {
      const ucs_status_t status = ucg_request_test(call.request);
      if (status == UCS_INPROGRESS) return false;
      judge(call, status);
      ucg_request_free(call.request);
      return true;
    });
    return running_.size();
  }

 private:
  struct Running {
    Running(const Shape& shape, std::uint32_t rank, std::size_t its_step)
        : trial(shape, rank), step(its_step) {}

    Trial trial;
    std::size_t step;
    ucg_request_h request = nullptr;
  };

  void judge(const Running& call, ucs_status_t status) {
    EXPECT_TRUE(status == UCS_OK ? call.trial.right() : status == UCS_ERR_MESSAGE_TRUNCATED)
        << "step " << call.step << ", rank " << rank_ << ", status " << status;
    if (status != UCS_OK) ++failures_[call.step];
  }

  std::uint32_t rank_;
  std::vector<int>& failures_;
  std::list<Running> running_;
};

void explore(unsigned seed, const char* shared_memory) {
  SCOPED_TRACE(testing::Message() << "seed " << seed);
  std::mt19937 random(seed);
  const std::uint32_t size = 2 + below(random, 4);
  std::string layout;
  const std::size_t nodes = 1 + below(random, 2);
  for (std::uint32_t rank = 0; rank < size; ++rank)
    layout += (rank > 0 ? "," : "") + std::to_string(below(random, nodes)) + ".0";
  World world(size, {{"SHM", shared_memory}, {"LAYOUT", layout}, {"FALLBACK", "quiet"}}, {}, 0,
              Scheduler::yield);
  const std::array groups{world.new_groups(), world.new_groups()};
  std::vector<Step> steps(40);
  for (Step& step : steps) step = draw_step(random, size, groups.size());

  std::vector<int> failures(steps.size());
  Scheduler(size, seed).run(world, [&](std::uint32_t rank) {
    std::mt19937 own(seed + rank);
    Player player(rank, failures);
    for (std::size_t index = 0; index < steps.size(); ++index) {
      player.play(steps[index], index, groups[steps[index].group][rank]);
      for (; below(own, 3) > 0; Scheduler::yield()) player.test();
    }
    while (player.test() > 0) Scheduler::yield();
  });
  for (std::size_t index = 0; index < steps.size(); ++index)
    EXPECT_EQ(failures[index] > 0, steps[index].wrong_rank.has_value())
        << "step " << index << ": " << ucg_collective_name(steps[index].shape.collective) << " of "
        << steps[index].shape.count << " on " << size;
}

class Interleavings : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(SharedMemory, Interleavings, testing::Values("y", "n"));

// --gtest_repeat=N goes on to further seeds.
TEST_P(Interleavings, GiveTheRightResultOrFailOnlyTheWrongCall) {
  static unsigned seed = 0;
  for (int programs = 0; programs < 12 && !HasFailure(); ++programs) explore(++seed, GetParam());
}

}  // namespace
}  // namespace ucg::test
