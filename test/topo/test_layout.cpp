// Simulated placements, and the layouts made from them.
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "topo/layout.hpp"
#include "topo/simulated_layout.hpp"

namespace ucg {
namespace {

using Places = std::vector<Place>;
using Ranks = std::vector<Rank>;

Ranks ranks(std::span<const Rank> span) { return {span.begin(), span.end()}; }

void expect_refusal(std::string_view text, std::string_view cause) {
  try {
    parse_layout(text);
    ADD_FAILURE() << "accepted " << text;
  } catch (const std::invalid_argument& error) {
    const std::string_view message = error.what();
    EXPECT_NE(message.find(cause), std::string_view::npos) << message;
    EXPECT_NE(message.find("2x2x4"), std::string_view::npos) << message;
  }
}

TEST(SimulatedLayout, AGridFillsEachSocketInTurn) {
  EXPECT_EQ(parse_layout("2x2x2"),
            (Places{{0, 0}, {0, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 0}, {1, 1}, {1, 1}}));
}

TEST(SimulatedLayout, AListPlacesEachRank) {
  EXPECT_EQ(parse_layout("0.0,7.1,1.*"), (Places{{0, 0}, {7, 1}, {1, Place::unbound}}));
  EXPECT_EQ(parse_layout("3.2"), (Places{{3, 2}}));
}

TEST(SimulatedLayout, ForgivesBlanksAndLetterCase) {
  EXPECT_EQ(parse_layout(" 2 X 3x\t4\r\n"), parse_layout("2x3x4"));
  EXPECT_EQ(parse_layout("0.0, 0 . 1,\n1.*\n"), parse_layout("0.0,0.1,1.*"));
}

TEST(SimulatedLayout, NamesWhatIsWrong) {
  expect_refusal(" \n", "empty");
  expect_refusal("2x4", "2 factors");
  expect_refusal("2x0x4", "socket count '0'");
  expect_refusal("2x2x-4", "rank count '-4'");
  expect_refusal("1 2x2x4", "node count '1 2'");
  expect_refusal("8", "'8' is not node.socket");
  expect_refusal("0.0,", "'' is not node.socket");
  expect_refusal("*.0", "node '*'");
  expect_refusal("0.x", "socket 'x'");
  expect_refusal("0.99999999999", "socket '99999999999'");
}

TEST(SimulatedLayout, RefusesAHugeLayout) {
  EXPECT_EQ(parse_layout("4096x2x512").size(), max_simulated_ranks);
  expect_refusal("4096x2x513", "more than 4194304 ranks");
  expect_refusal("1073741824x1073741824x16", "more than 4194304 ranks");  // 2^64
  expect_refusal(std::string(max_simulated_ranks, ','), "more than 4194304 ranks");
}

TEST(Layout, UnitsAreNumberedByTheirLowestRank) {
  const Layout layout(parse_layout("9.0,4.0,9.1,4.0,9.0"));
  EXPECT_EQ(ranks(layout.nodes().leaders()), (Ranks{0, 1}));
  EXPECT_EQ(ranks(layout.nodes().members(0)), (Ranks{0, 2, 4}));
  EXPECT_EQ(ranks(layout.sockets().leaders()), (Ranks{0, 1, 2}));
  EXPECT_EQ(layout.nodes().unit_of(3), 1);
  EXPECT_EQ(layout.nodes().index_of(4), 2);
  EXPECT_EQ(layout.nodes().largest(), 3);
  EXPECT_FALSE(layout.nodes().even());
  EXPECT_FALSE(layout.nodes().consecutive());
}

TEST(Layout, UnboundRanksFormOneMoreSocket) {
  const Layout layout(parse_layout("0.0,0.*,0.*,1.*"));
  EXPECT_FALSE(layout.all_bound());
  EXPECT_EQ(ranks(layout.sockets().leaders()), (Ranks{0, 1, 3}));
  EXPECT_TRUE(Layout(parse_layout("2x2x1")).all_bound());
}

}  // namespace
}  // namespace ucg
