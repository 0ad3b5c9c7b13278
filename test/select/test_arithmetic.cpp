// Choices are integer arithmetic, since ranks do not share their floating-point environment.
#include <gtest/gtest.h>

#include <cfenv>
#include <random>

#include "../algorithms/layouts.hpp"
#include "algorithms/cost/fixed.hpp"
#include "select/select.hpp"

namespace ucg {
namespace {

using enum Collective;

static_assert(!std::is_constructible_v<Fixed, double>);
static_assert(!std::is_convertible_v<Fixed, double>);

TEST(Fixed, KeepsFractionsBeyond64Bits) {
  const Fixed long_one = UINT64_MAX;
  const Fixed eighths = Fixed(21) / 8;
  EXPECT_EQ(eighths * 8, 21);
  EXPECT_EQ(eighths.rounded(), 3U);
  EXPECT_EQ(long_one * eighths, long_one * 2 + long_one * 5 / 8 + Fixed(3) / 8);
  EXPECT_EQ(eighths * long_one, long_one * eighths);
  EXPECT_EQ(long_one * 1'000'000'000 / 1'000'000'000, long_one);
}

TEST(Fixed, StopsAtZeroAndAtItsGreatestValue) {
  const Fixed greatest = Fixed(UINT64_MAX) * UINT64_MAX;
  EXPECT_GT(greatest, Fixed(UINT64_MAX) * UINT32_MAX);
  EXPECT_EQ(greatest + 1, greatest);
  EXPECT_EQ(greatest * 2, greatest);
  EXPECT_EQ(greatest / (Fixed(1) / 2), greatest);
  EXPECT_EQ(greatest.rounded(), UINT64_MAX);
  EXPECT_EQ(Fixed(2) - 3, 0);
}

using Outcome = std::tuple<const Algorithm*, Parameters, std::uint64_t, std::uint64_t, std::size_t>;

// Lays out, chooses and builds, by `auto` and by every name.
std::vector<Outcome> sweep() {
  std::mt19937_64 random(4);
  std::vector<Outcome> outcomes;
  for (int trial = 0; trial < 40; ++trial) {
    const auto up_to = [&](std::uint32_t most) { return std::uint32_t(1 + random() % most); };
    const std::array shape{up_to(5), up_to(2), up_to(9), up_to(3)};
    const Layout layout = test::regular(shape[0], shape[1], shape[2], shape[3]);
    const auto note = [&](Collective collective, const Algorithm* asked) {
      const std::uint64_t most = std::uint64_t{1} << up_to(32);
      const Choice choice = choose({}, Preference{asked}, layout, {collective, random() % most});
      const Schedule schedule =
          build_schedule(*choice.algorithm, {layout, 0, 0, false, choice.parameters});
      outcomes.emplace_back(choice.algorithm, choice.parameters, choice.segment, choice.nanoseconds,
                            schedule.steps.size());
    };
    for (const Collective collective : all_collectives) {
      note(collective, nullptr);
      for (const Algorithm& algorithm : algorithms_of(collective)) note(collective, &algorithm);
    }
  }
  return outcomes;
}

TEST(Arithmetic, EveryRoundingModeGivesTheSameChoicesAndRaisesNoException) {
  const std::vector<Outcome> expected = sweep();
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    EXPECT_EQ(std::fesetround(mode), 0);
    std::feclearexcept(FE_ALL_EXCEPT);
    const std::vector<Outcome> outcomes = sweep();
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
    EXPECT_TRUE(outcomes == expected) << "rounding mode " << mode;
  }
}

// The standard library's hash tables and memory pools grow by floating-point factors.
TEST(Arithmetic, ALargeLayoutAndAWideRoundRaiseNoException) {
  std::feclearexcept(FE_ALL_EXCEPT);
  const Layout layout = test::regular(100'000, 1, 1);
  const Schedule schedule = build_schedule(*find_algorithm(bcast, "linear"), {layout, 0});
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
  EXPECT_EQ(schedule.rounds.size(), 1U);
}

// Radices 3 and 4 cost the same here.
TEST(Arithmetic, ATieGoesTheSameWayAtEverySize) {
  const Layout layout = test::regular(1, 1, 8, 4);
  for (std::uint64_t bytes = 6400; bytes < 9600; bytes += 4)
    ASSERT_EQ(choose({}, {}, layout, {scan, bytes, 4}).parameters.radix, 3U) << bytes;
}

// Far beyond every latency, twice the bytes take twice the time, and change no choice.
TEST(Arithmetic, NothingOverflowsOnTwoMillionRanks) {
  const Layout layout = test::regular(16'001, 1, 128);
  for (const Collective collective : all_collectives) {
    if (collective == barrier || traits_of(collective).geometry == Geometry::private_counts)
      continue;
    Choice last = choose({}, {}, layout, {collective, std::uint64_t{1} << 56U});
    for (unsigned bits = 57; bits < 64; ++bits) {
      SCOPED_TRACE(testing::Message() << traits_of(collective).name << ", 2^" << bits);
      const Choice next = choose({}, {}, layout, {collective, std::uint64_t{1} << bits});
      EXPECT_EQ(next.algorithm, last.algorithm);
      EXPECT_EQ(next.parameters, last.parameters);
      if (last.nanoseconds > UINT64_MAX / 2)
        EXPECT_EQ(next.nanoseconds, UINT64_MAX);
      else
        EXPECT_NEAR(double(next.nanoseconds) / double(last.nanoseconds), 2, 1e-3);
      last = next;
    }
  }
}

}  // namespace
}  // namespace ucg
