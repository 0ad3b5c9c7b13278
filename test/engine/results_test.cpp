// Every algorithm gives the right result, over each way that bytes can travel.
#include <gtest/gtest.h>

#include "everything.hpp"

namespace ucg::test {
namespace {

TEST(Results, OneRank) { try_everything(1, {}); }
TEST(Results, TwoRanks) { try_everything(2, {}); }
TEST(Results, WithoutSingleCopy) { try_everything(3, {{"SINGLE_COPY", "n"}}); }
TEST(Results, ThroughUcpAlone) { try_everything(3, {{"SHM", "n"}}); }
TEST(Results, UnevenNodes) { try_everything(5, {{"LAYOUT", "0.0,1.0,0.1,1.*,0.0"}}); }
TEST(Results, NodesAndSockets) { try_everything(8, {{"LAYOUT", "2x2x2"}}); }
TEST(Results, CheckAcceptsEveryLegalCall) { try_everything(4, {{"CHECK", "y"}}); }
TEST(Results, WithFailureDetection) {
  try_everything(3, {{"TIMEOUT", "5m"}, {"LAYOUT", "0.0,1.0,0.0"}});
}

TEST(Results, OverTcp) {
  setenv("UCG_UCX_TLS", "tcp,self", 1);
  try_everything(3, {});
  unsetenv("UCG_UCX_TLS");
}

}  // namespace
}  // namespace ucg::test
