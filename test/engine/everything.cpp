#include "everything.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "trial.hpp"

namespace ucg::test {
namespace {

// In elements: fewer than the ranks, and around a line, a cell, a slot, a segment and the limit on
// early bytes.
constexpr std::array<std::size_t, 7> small_counts = {0, 1, 7, 46, 47, 700, 1024};
constexpr std::array<std::size_t, 3> large_counts = {4097, 40001, 150001};

void try_algorithm(const World& world, std::uint32_t rank, ucg_collective_t collective,
                   const char* algorithm, std::mt19937& random) {
  ASSERT_EQ(ucg_group_set_algorithm(world.group(rank), collective, algorithm), UCS_OK);
  const auto attempt = [&](std::size_t count) {
    const Shape shape{.collective = collective,
                      .size = world.size(),
                      .root = static_cast<std::uint32_t>(random() % world.size()),
                      .count = count,
                      .in_place = random() % 2 == 0,
                      .ordered = random() % 4 == 0};
    const Trial trial(shape, rank);
    EXPECT_EQ(ucg_collective_run(world.group(rank), &trial.params()), UCS_OK);
    EXPECT_TRUE(trial.right()) << ucg_collective_name(collective) << ' ' << algorithm << ": rank "
                               << rank << ", root " << shape.root << ", count " << count
                               << ", in place " << shape.in_place << ", ordered " << shape.ordered;
  };
  for (const std::size_t count : small_counts) attempt(count);
  attempt(large_counts[random() % large_counts.size()]);
}

}  // namespace

void try_everything(std::uint32_t size, Variables variables) {
  variables["FALLBACK"] = "quiet";
  const World world(size, variables);
  world.run([&](std::uint32_t rank) {
    std::mt19937 random(size);
    for (int kind = 0; kind < UCG_COLLECTIVE_LAST; ++kind) {
      const auto collective = static_cast<ucg_collective_t>(kind);
      try_algorithm(world, rank, collective, "auto", random);
      for (unsigned i = 0; const char* name = ucg_algorithm_name(collective, i, nullptr); ++i)
        try_algorithm(world, rank, collective, name, random);
    }
  });
}

}  // namespace ucg::test
