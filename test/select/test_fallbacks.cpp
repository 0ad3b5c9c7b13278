#include <gtest/gtest.h>

#include <string>

#include "../algorithms/layouts.hpp"
#include "select/select.hpp"

namespace ucg {
namespace {

using enum Collective;
using test::placed;

const Layout balanced = test::regular(2, 2, 2);
const Layout unbound = placed({{0, 0}, {0, 0}, {0, Place::unbound}, {0, Place::unbound}});
const Layout uneven_nodes = placed({{0, 0}, {0, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 0}});
const Layout scattered = placed({{0, 0}, {1, 0}, {0, 0}, {1, 0}});
const Layout uneven_sockets = placed({{0, 0}, {0, 0}, {0, 1}});
const Layout one_rank_a_socket = test::regular(2, 2, 1);

constexpr Call small{allreduce, 16383, 1};
constexpr Call large{allreduce, 16384, 1};

Choice ask(unsigned id, const Layout& layout, const Call& call) {
  return choose({}, Preference{find_algorithm(call.collective, id)}, layout, call);
}

// The id that runs for each id asked, from 1 up.
std::string outcomes(const Layout& layout, const Call& call) {
  std::string ids;
  for (unsigned id = 1; find_algorithm(call.collective, id) != nullptr; ++id) {
    const Choice choice = ask(id, layout, call);
    const bool replaced = choice.algorithm->id != id;
    EXPECT_EQ(choice.fallbacks.size(), replaced ? 1U : 0U);
    EXPECT_EQ(choice.asked, replaced ? find_algorithm(call.collective, id) : nullptr);
    ids += std::to_string(choice.algorithm->id);
  }
  return ids;
}

const Fallback& fallback(const Layout& layout, const Call& call) {
  return *ask(8, layout, call).fallbacks.at(0);
}

TEST(Fallbacks, NoneOnBalancedLayouts) {
  const Layout by_socket = placed({{0, 0}, {0, 1}, {0, 0}, {0, 1}});
  for (const Layout& layout :
       {balanced, by_socket, test::regular(2, 3, 2), test::regular(1, 1, 2)}) {
    EXPECT_EQ(outcomes(layout, {bcast, 8}), "1234");
    EXPECT_EQ(outcomes(layout, large), "12345678");
    EXPECT_EQ(outcomes(layout, {barrier}), "1234567");
  }
}

TEST(Fallbacks, NonCommutativeOp) {
  EXPECT_EQ(outcomes(balanced, {allreduce, 16383, 1, false}), "11141111");
  EXPECT_EQ(outcomes(balanced, {allreduce, 16384, 1, false}), "14444444");
  EXPECT_TRUE(ask(4, balanced, {allreduce, 8, 8, false}).parameters.rank_order);
  EXPECT_EQ(fallback(balanced, {allreduce, 8, 8, false}).message,
            "Current algorithm does not support non commutative operation, and switch to Recursive "
            "doubling or Ring Algorithm which may have unexpected performance");
}

TEST(Fallbacks, LargeDatatype) {
  EXPECT_EQ(outcomes(balanced, {allreduce, 32, 32}), "12345678");
  EXPECT_EQ(outcomes(balanced, {allreduce, 33, 33}), "11141111");
  EXPECT_EQ(outcomes(balanced, {allreduce, 33000, 33}), "14444444");
  EXPECT_EQ(fallback(balanced, {allreduce, 33, 33}).message,
            "Current algorithm does not support large datatype, and switch to Recursive doubling "
            "or Ring Algorithm which may have unexpected performance");
  const Preference seven{find_algorithm(allreduce, 7)};
  EXPECT_EQ(choose({.large_datatype = 33}, seven, balanced, {allreduce, 33, 33}).algorithm->id, 7U);
  const Preference three{find_algorithm(bcast, 3)};
  EXPECT_EQ(choose({.large_datatype = 0}, three, balanced, {bcast, 8}).algorithm->id, 3U);
}

TEST(Fallbacks, UnboundRanks) {
  EXPECT_EQ(outcomes(unbound, {bcast, 8}), "1234");
  EXPECT_EQ(outcomes(unbound, small), "12245272");
  EXPECT_EQ(outcomes(unbound, large), "12445474");
  EXPECT_EQ(outcomes(unbound, {barrier}), "1224262");
  EXPECT_EQ(fallback(unbound, small).message,
            "Current algorithm don't support bind-to none case, switch to default algorithm");
}

TEST(Fallbacks, UnevenOrScatteredNodes) {
  for (const Layout& layout : {uneven_nodes, scattered}) {
    EXPECT_EQ(outcomes(layout, {bcast, 1U << 20U}), "1222");
    EXPECT_EQ(outcomes(layout, small), "12242222");
    EXPECT_EQ(outcomes(layout, large), "12444444");
    EXPECT_EQ(outcomes(layout, {barrier}), "1222222");
  }
  EXPECT_EQ(fallback(uneven_nodes, small).message,
            "Current algorithm don't support ppn unbalance case, switch to default algorithm");
  EXPECT_EQ(fallback(scattered, small).message,
            "Current algorithm demand rank number is continous. Switch default algorithm whose "
            "performance may be not the best");
}

TEST(Fallbacks, UnevenSockets) {
  EXPECT_EQ(outcomes(uneven_sockets, {bcast, 8}), "1234");
  EXPECT_EQ(outcomes(uneven_sockets, large), "12245577");
  EXPECT_EQ(outcomes(uneven_sockets, {barrier}), "1224466");
  EXPECT_EQ(fallback(uneven_sockets, small).message,
            "Warning: process number in every socket must be same in socket-aware algorithm, "
            "please make sure ppn must be even and '--map-by socket' included. Switch to "
            "corresponding node-aware algorithm already.");
}

TEST(Fallbacks, OneRankASocketIsSilent) {
  EXPECT_EQ(outcomes(one_rank_a_socket, large), "12345677");
  EXPECT_EQ(outcomes(one_rank_a_socket, {barrier}), "1234566");
  EXPECT_EQ(fallback(one_rank_a_socket, small).name, "one_rank_a_socket");
  EXPECT_EQ(fallback(one_rank_a_socket, small).message, "");
}

// Each line takes away the fault that the line before it names.
TEST(Fallbacks, AreCheckedInOrder) {
  const Layout worst = placed({{0, 0}, {1, Place::unbound}, {0, 0}});
  EXPECT_EQ(fallback(worst, {allreduce, 64, 64, false}).name, "non_commutative");
  EXPECT_EQ(fallback(worst, {allreduce, 64, 64}).name, "large_datatype");
  EXPECT_EQ(fallback(worst, small).name, "unbound");
  EXPECT_EQ(fallback(placed({{0, 0}, {1, 0}, {0, 0}}), small).name, "uneven_nodes");
  EXPECT_EQ(fallback(placed({{0, 0}, {1, 0}, {0, 0}, {1, 1}}), small).name, "scattered_ranks");
  EXPECT_EQ(fallback(placed({{0, 0}, {0, 0}, {1, 0}, {1, 1}}), small).name, "uneven_sockets");
}

TEST(Fallbacks, ANamedAlgorithmThatDoesNotFitGivesWayToAuto) {
  const auto reason = [](std::string_view name, const Layout& layout, const Call& call) {
    const Algorithm* asked = find_algorithm(call.collective, name);
    const Choice choice = choose({}, Preference{asked}, layout, call);
    EXPECT_EQ(choice.asked, asked);
    EXPECT_EQ(choice.algorithm, choose({}, {}, layout, call).algorithm);
    EXPECT_NE(choice.fallbacks.at(0)->message, "");
    return choice.fallbacks.at(0)->name;
  };
  EXPECT_EQ(reason("circulant", balanced, {allreduce, 8, 8, false}), "non_commutative");
  EXPECT_EQ(reason("node_aware", uneven_nodes, {alltoall, 8}), "uneven_nodes");
  EXPECT_EQ(reason("node_aware", scattered, {gather, 8}), "scattered_ranks");
  EXPECT_EQ(reason("recursive_doubling", uneven_nodes, {allgather, 8}), "not_power_of_two");
}

// A need that no rule covers would let a misfit run.
TEST(Fallbacks, CoverEveryNeedInTheRegistry) {
  for (const Layout& layout : {unbound, uneven_nodes, scattered, uneven_sockets, one_rank_a_socket})
    for (const Collective collective : all_collectives)
      for (const Algorithm& asked : algorithms_of(collective))
        EXPECT_EQ(choose({}, Preference{&asked}, layout, {collective, 8}).algorithm->needs &
                      unmet_needs(layout),
                  0U)
            << asked.name;
}

}  // namespace
}  // namespace ucg
