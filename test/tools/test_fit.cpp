// Calibration, on times that a known machine would give.
#include <gtest/gtest.h>

#include "tools/tune/fit.hpp"
#include "topo/simulated_layout.hpp"

namespace ucg::tune {
namespace {

using enum Collective;

std::uint64_t& constant_in(Calibration& calibration, std::string_view name) {
  return calibration.at(std::ranges::find(constants, name, &Constant::name) - constants.begin());
}

std::vector<Observation> times_of(const Policy& truth, const char* layout_name) {
  const auto layout =
      std::make_shared<const Layout>(parse_layout(layout_name), 1, Fabric::tcp, Wire{5000, 1250});
  std::vector<Observation> all;
  for (std::uint64_t bytes = 16; bytes <= 4U << 20U; bytes *= 8)
    for (const auto& [collective, name] :
         {std::pair(bcast, "binomial"), {bcast, "chain"}, {allreduce, "ring"}}) {
      Observation it{layout, {collective, bytes}, find_algorithm(collective, name), 1};
      it.microseconds = forecast_ratio(truth, it);
      all.push_back(it);
    }
  return all;
}

TEST(Fit, FindsALinkThatIsFarSlowerThanItSays) {
  Policy truth;
  constant_in(truth.calibration, "link_byte_ps") = 20'000;
  constant_in(truth.calibration, "network_latency_ns") = 60'000;
  Policy fitted;
  fitted.calibration = fit({}, times_of(truth, "5x1x1"));

  EXPECT_NEAR(double(constant_in(fitted.calibration, "link_byte_ps")), 20'000, 1000);
  EXPECT_EQ(constant_in(fitted.calibration, "memory_latency_ns"), 0U);
  for (const Observation& unseen : times_of(truth, "12x1x1"))
    EXPECT_NEAR(forecast_ratio(fitted, unseen), 1, 0.15) << unseen.call.bytes;
}

TEST(Fit, SaysNothingOfTheNetworkOnOneNode) {
  Policy truth;
  constant_in(truth.calibration, "memory_byte_ps") = 400;
  Calibration fitted = fit({}, times_of(truth, "1x1x4"));
  EXPECT_NEAR(double(constant_in(fitted, "memory_byte_ps")), 400, 40);
  EXPECT_EQ(constant_in(fitted, "link_byte_ps"), 0U);
  EXPECT_EQ(constant_in(fitted, "network_latency_ns"), 0U);
}

}  // namespace
}  // namespace ucg::tune
