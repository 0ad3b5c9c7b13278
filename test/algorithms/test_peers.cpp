// Pins the shape of each numbered algorithm. "<3" receives from rank 3 and ">3" sends to it.
#include <gtest/gtest.h>

#include <string>

#include "algorithms/registry.hpp"
#include "layouts.hpp"

namespace ucg {
namespace {

// Ranks 0-5, 6-11, 12-17 and 18-23 share a node, and each three a socket.
const Layout cluster = test::regular(4, 2, 3);
// All different, so that each shows where it is used.
constexpr Degrees degrees{.inter_fanin = 4, .inter_fanout = 3, .intra_fanin = 6, .intra_fanout = 3};

std::string peers(Collective collective, unsigned id, const ScheduleSpec& spec) {
  std::string text;
  for (const Step& step : build_schedule(*find_algorithm(collective, id), spec).steps) {
    if (is_local(step.action)) continue;
    if (!text.empty()) text += ' ';
    text += (step.action == Action::send ? '>' : '<') + std::to_string(step.peer);
  }
  return text;
}

std::string bcast(unsigned id, Rank rank, Rank root = 0) {
  return peers(Collective::bcast, id, {cluster, rank, root, false, {degrees}});
}

std::string allreduce(unsigned id, Rank rank) {
  return peers(Collective::allreduce, id, {cluster, rank, 0, false, {degrees}});
}

TEST(Peers, Bcast1IsOneBinomialTree) {
  EXPECT_EQ(bcast(1, 0), ">16 >8 >4 >2 >1");
  EXPECT_EQ(bcast(1, 12), "<8 >14 >13");
  EXPECT_EQ(bcast(1, 5, 5), ">16 >8 >0 >6 >4");
}

TEST(Peers, Bcast2IsBinomialAcrossAndInsideNodes) {
  EXPECT_EQ(bcast(2, 0), ">12 >6 >4 >2 >1");
  EXPECT_EQ(bcast(2, 12), "<0 >18 >16 >14 >13");
  EXPECT_EQ(bcast(2, 9, 9), ">12 >0 >10 >6 >8");
}

TEST(Peers, Bcast3IsKnomialAcrossAndInsideNodes) {
  EXPECT_EQ(bcast(3, 0), ">18 >12 >6 >3 >2 >1");
  EXPECT_EQ(bcast(3, 15), "<12 >17 >16");
}

TEST(Peers, Bcast4IsKnomialAcrossAndBinomialInsideNodes) {
  EXPECT_EQ(bcast(4, 0), ">18 >12 >6 >4 >2 >1");
  EXPECT_EQ(bcast(4, 14), "<12 >15");
}

TEST(Peers, NodeAwareTreesCrossEachBoundaryOfANodeOnce) {
  // Rank r is on socket r % 2, in its NUMA domain r / 2 % 2, on that domain's cache r / 4 % 2.
  std::vector<Place> places(16);
  for (int rank = 0; rank < 16; ++rank) places[rank] = {0, rank % 2, rank / 2 % 2, rank / 4 % 2};
  const Layout node(places);
  const auto receivers = [&node](Rank rank) {
    std::vector<Rank> ranks;
    const ScheduleSpec spec{node, rank, 0, false, {.node_radix = 16}};
    for (const Step& step :
         build_schedule(*find_algorithm(Collective::bcast, "node_aware"), spec).steps)
      if (step.action == Action::send) ranks.push_back(step.peer);
    return ranks;
  };
  EXPECT_EQ(receivers(0), (std::vector<Rank>{1, 2, 4, 8}));
  EXPECT_EQ(receivers(3), (std::vector<Rank>{7, 11}));
  EXPECT_EQ(receivers(7), std::vector<Rank>{15});
}

TEST(Peers, TheMultileaderPipelineWorksInTheNodeWhileItUsesTheNetwork) {
  const Layout nodes = test::regular(2, 1, 2);
  const Schedule schedule =
      build_schedule(*find_algorithm(Collective::allreduce, "multileader_pipeline"),
                     {nodes, 0, 0, false, {.leaders = 2}});
  std::string sends;
  for (const Round& round : schedule.rounds) {
    for (auto i = round.first; i < round.first_other; ++i)
      sends += std::to_string(schedule.steps[i].peer);
    sends += ' ';
  }
  EXPECT_EQ(sends, "1 12 2 12 21 12 21 2 21 1 ");
}

TEST(Peers, Allreduce1DoublesAfterPairingTheFirstRanks) {
  EXPECT_EQ(allreduce(1, 0), "<1 >2 <2 >4 <4 >8 <8 >16 <16 >1");
  EXPECT_EQ(allreduce(1, 1), ">0 <0");
  EXPECT_EQ(allreduce(1, 23), ">22 <22 >21 <21 >19 <19 >14 <14");
}

TEST(Peers, Allreduce2DoublesAmongNodesOverBinomialTrees) {
  EXPECT_EQ(allreduce(2, 6), "<7 <8 <10 >0 <0 >18 <18 >10 >8 >7");
  EXPECT_EQ(allreduce(2, 8), "<9 >6 <6 >9");
}

TEST(Peers, Allreduce3DoublesAmongSocketsOverBinomialTrees) {
  EXPECT_EQ(allreduce(3, 3), "<4 <5 >0 <0 >9 <9 >15 <15 >5 >4");
  const Layout wide_sockets = test::regular(1, 2, 4);
  EXPECT_EQ(peers(Collective::allreduce, 3, {wide_sockets, 4, 0, false, {degrees}}),
            "<5 <6 >0 <0 >6 >5");
}

TEST(Peers, Allreduce4IsARingInEitherOrder) {
  const Layout three = test::regular(1, 1, 3);
  EXPECT_EQ(peers(Collective::allreduce, 4, {three, 2}), ">0 <1 >0 <1 >0 <1 >0 <1");
  const Parameters ordered{.rank_order = true};
  EXPECT_EQ(peers(Collective::allreduce, 4, {three, 0, 0, false, ordered}),
            ">1 >1 >1 <2 >1 <2 >1 <2 >1");
  EXPECT_EQ(peers(Collective::allreduce, 4, {three, 2, 0, false, ordered}), "<1 <1 <1 >0 >0 >0");
}

TEST(Peers, Allreduce5DoublesAmongNodesOverKnomialTrees) {
  EXPECT_EQ(allreduce(5, 6), "<7 <8 <9 <10 <11 >0 <0 >18 <18 >9 >8 >7");
  EXPECT_EQ(allreduce(5, 9), ">6 <6 >11 >10");
}

TEST(Peers, Allreduce6DoublesAmongSocketsOverKnomialTrees) {
  const Layout wide_sockets = test::regular(1, 2, 4);
  EXPECT_EQ(peers(Collective::allreduce, 6, {wide_sockets, 4, 0, false, {degrees}}),
            "<5 <6 <7 >0 <0 >7 >6 >5");
}

TEST(Peers, Allreduce7IsKnomialInsideAndAcrossNodes) {
  EXPECT_EQ(allreduce(7, 0), "<1 <2 <3 <4 <5 <6 <12 <18 >18 >12 >6 >3 >2 >1");
  EXPECT_EQ(allreduce(7, 18), "<19 <20 <21 <22 <23 >0 <0 >21 >20 >19");
}

TEST(Peers, Allreduce8IsKnomialInSocketsNodesAndAcross) {
  EXPECT_EQ(allreduce(8, 0), "<1 <2 <3 <6 <12 <18 >18 >12 >6 >3 >2 >1");
  EXPECT_EQ(allreduce(8, 9), "<10 <11 >6 <6 >11 >10");
}

TEST(Peers, AcrossNodesTheTwoDegreesShapeTheirOwnTrees) {
  const Layout nodes = test::regular(9, 1, 1);
  EXPECT_EQ(peers(Collective::allreduce, 7, {nodes, 0, 0, false, {degrees}}),
            "<1 <2 <3 <4 <8 >6 >3 >2 >1");
}

TEST(Peers, EachBarrierIsItsAllreduceWithoutData) {
  const Layout layout = test::regular(5, 2, 4);
  for (unsigned id = 1; id <= 7; ++id) {
    for (Rank rank = 0; rank < layout.size(); ++rank) {
      const ScheduleSpec spec{layout, rank, 0, false, {degrees}};
      EXPECT_EQ(peers(Collective::barrier, id, spec),
                peers(Collective::allreduce, id < 4 ? id : id + 1, spec));
    }
  }
}

TEST(Peers, FollowTheRealMembersOfScatteredNodes) {
  const Layout round_robin = test::placed({{7}, {3}, {7}, {3}, {7}});
  EXPECT_EQ(peers(Collective::allreduce, 2, {round_robin, 0}), "<2 <4 >1 <1 >4 >2");
  EXPECT_EQ(peers(Collective::bcast, 2, {round_robin, 3, 3}), ">0 >1");
}

}  // namespace
}  // namespace ucg
