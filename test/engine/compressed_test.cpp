// Compressed plans. This program brings a builtin module of its own, which compresses every plan
// and cuts its rounds wherever that is allowed.
#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "../algorithms/layouts.hpp"
#include "algorithms/composition.hpp"
#include "builtin/pipeline.hpp"
#include "builtin/plan.hpp"
#include "everything.hpp"
#include "heap_in_use.hpp"
#include "select/select.hpp"

namespace ucg::test {
namespace {

class Compressed : public testing::Test {
 protected:
  void SetUp() override {
    static constexpr BuiltinModule module{
        UCG_VERSION,
        [](const Members& members, const Algorithm& algorithm,
           const Parameters& parameters) -> std::unique_ptr<PlanCache> {
          has_planned = true;
          return std::make_unique<BuiltinPlanCache>(members, algorithm, parameters, 0);
        },
        []() -> std::unique_ptr<Task> { return std::make_unique<Pipeline>(); }};
    has_planned = false;
    ASSERT_EQ(ucg_builtin_register(&module), UCS_OK);
  }
  void TearDown() override { EXPECT_TRUE(has_planned); }

  static inline std::atomic<bool> has_planned;
};

TEST_F(Compressed, EveryAlgorithmIsRightOnOneNode) { try_everything(3, {}); }
TEST_F(Compressed, EveryAlgorithmIsRightOnNodes) { try_everything(4, {{"LAYOUT", "2x1x2"}}); }

std::vector<PlanStep> steps_of(const Schedule& schedule) {
  std::vector<PlanStep> steps;
  steps.reserve(schedule.steps.size());
  for (const Step& step : schedule.steps) steps.push_back({step});
  return steps;
}

void expect_the_same(const CompressedSteps& compressed, const Schedule& schedule) {
  using Boundary = CompressedSteps::Boundary;
  CompressedSteps::Reader reader;
  reader.rewind(compressed);
  for (const Round& round : schedule.rounds) {
    bool may_be_cut = false;
    for (std::uint32_t index = round.first; index < round.end; ++index, reader.advance()) {
      const CompressedSteps::Entry* entry = reader.current();
      ASSERT_NE(entry, nullptr);
      ASSERT_TRUE(entry->step == PlanStep{schedule.steps[index]}) << index;
      ASSERT_EQ(entry->boundary == Boundary::round, index == round.first) << index;
      may_be_cut |= entry->boundary == Boundary::optional;
      const bool has_sends = round.first_other > round.first;
      ASSERT_FALSE(may_be_cut && has_sends && !is_local(entry->step.action)) << index;
    }
  }
  EXPECT_EQ(reader.current(), nullptr);
}

TEST(CompressedSteps, ComeBackAsTheyWere) {
  std::mt19937 random(1);
  for (const Collective collective : all_collectives)
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      if (composition_of(algorithm) != nullptr) continue;  // its stages need choosing
      const Layout layout = regular(1U << (random() % 5), 2, 1U << (random() % 4));
      const auto any_rank = [&] { return static_cast<Rank>(random() % layout.size()); };
      SCOPED_TRACE(testing::Message() << traits_of(collective).name << ' ' << algorithm.name);
      const Schedule schedule = build_schedule(
          algorithm, {layout, any_rank(), any_rank(), false, {.radix = 2 + (any_rank() % 7)}});
      expect_the_same({steps_of(schedule), schedule.rounds}, schedule);
    }
}

TEST(CompressedSteps, OfWhatAutoChoosesFor100000RanksTakeUnder128KB) {
  if (heap_in_use() == 0) GTEST_SKIP() << "a sanitizer has replaced the heap";
  const Layout layout = regular(782, 2, 64);
  for (const Collective collective : all_collectives)
    for (const std::uint64_t bytes : {8U, 1U << 10U, 1U << 20U}) {
      const Choice choice = choose({}, {}, layout, {collective, bytes});
      SCOPED_TRACE(testing::Message()
                   << traits_of(collective).name << ' ' << choice.algorithm->name);
      const Schedule schedule =
          build_schedule(*choice.algorithm, {layout, 33'333, 33'333, false, choice.parameters});
      const std::size_t before = heap_in_use();
      const CompressedSteps compressed(steps_of(schedule), schedule.rounds);
      EXPECT_LT(heap_in_use(), before + 128'000);
      expect_the_same(compressed, schedule);
    }
}

}  // namespace
}  // namespace ucg::test
