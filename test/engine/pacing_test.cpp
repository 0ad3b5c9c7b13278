// Long blocks of an Alltoallv on a link that is slower than a CPU.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <filesystem>
#include <fstream>
#include <random>
#include <span>

#include "world.hpp"

namespace ucg::test {
namespace {

using Data = std::vector<std::int64_t>;
using Counts = std::vector<std::vector<std::size_t>>;  // by sender and receiver

constexpr std::size_t mebibyte = (1 << 20U) / sizeof(std::int64_t);

class MeasuredLink {
 public:
  explicit MeasuredLink(int byte_ps) {
    std::ofstream(path_) << R"({"version": 2, "rules": [], "model": {"link_byte_ps": )" << byte_ps
                         << "}}";
  }
  MeasuredLink(const MeasuredLink&) = delete;
  ~MeasuredLink() { std::filesystem::remove(path_); }

  Variables joining(const char* layout) const { return {{"LAYOUT", layout}, {"RULES", path_}}; }

 private:
  std::string path_ = testing::TempDir() + "link" + std::to_string(getpid());
};

// One rank's end. With a `type` of every second element, its result has gaps.
class Exchange {
 public:
  Exchange(const Counts& counts, std::uint32_t rank, bool in_place = false,
           ucg_datatype_h type = nullptr)
      : send_counts_(counts[rank]) {
    for (std::uint32_t peer = 0; peer < counts.size(); ++peer) {
      send_at_.push_back(std::ssize(input_));
      for (std::size_t i = 0; i < counts[rank][peer]; ++i) input_.push_back(datum(rank, peer, i));
      receive_counts_.push_back(counts[peer][rank]);
      receive_at_.push_back(std::ssize(expected_));
      for (std::size_t i = 0; i < counts[peer][rank]; ++i) {
        expected_.push_back(datum(peer, rank, i));
        if (type != nullptr) expected_.push_back(0);
      }
    }
    output_ = in_place ? input_ : Data(expected_.size());
    params = {.field_mask = ~std::uint64_t{UCG_COLLECTIVE_PARAM_FIELD_DONE},
              .collective = UCG_ALLTOALLV,
              .flags = in_place ? std::uint64_t{UCG_COLLECTIVE_FLAG_IN_PLACE} : 0,
              .send_buffer = input_.data(),
              .recv_buffer = output_.data(),
              .type = UCG_TYPE_INT64,
              .send_blocks = {send_counts_.data(), send_at_.data()},
              .recv_blocks = {receive_counts_.data(), receive_at_.data()},
              .recv_datatype = type};
  }

  bool right() const { return output_ == expected_; }
  std::size_t arrived_from(std::uint32_t peer) const {
    return std::ranges::count_if(
        std::span(output_).subspan(receive_at_[peer], receive_counts_[peer]),
        [](std::int64_t value) { return value != 0; });
  }

  ucg_collective_params_t params{};

 private:
  static std::int64_t datum(std::uint32_t from, std::uint32_t to, std::size_t index) {
    return static_cast<std::int64_t>((index * 100) + (std::size_t{from} * 10) + to + 1);
  }

  Data input_, output_, expected_;
  std::vector<std::size_t> send_counts_, receive_counts_;
  std::vector<std::ptrdiff_t> send_at_, receive_at_;
};

// How much of its block rank 1 gets from rank 0 while rank 2 stays out of the call. It waits
// for `least`, and then a while longer.
std::size_t arrived_before_last_rank(int byte_ps, std::size_t block, std::size_t least) {
  const MeasuredLink link(byte_ps);
  Variables variables = link.joining("3x1x1");
  variables["PROGRESS"] = "caller";
  variables["ALLTOALLV_ALGORITHM"] = "linear";
  const World world(3, variables);
  const Counts counts(3, {block, block, block});
  std::deque<Exchange> ends;
  for (const std::uint32_t rank : {0, 1, 2}) ends.emplace_back(counts, rank);
  std::vector<ucg_request_h> requests;
  const auto enter = [&](std::uint32_t rank) {
    requests.push_back(start(world.group(rank), ends[rank].params));
  };

  enter(0);
  enter(1);
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (ends[1].arrived_from(0) < least && std::chrono::steady_clock::now() < limit)
    world.progress(100);
  world.progress(10'000);
  const std::size_t arrived = ends[1].arrived_from(0);
  enter(2);
  world.finish();
  for (ucg_request_h request : requests) {
    EXPECT_EQ(ucg_request_test(request), UCS_OK);
    ucg_request_free(request);
  }
  EXPECT_TRUE(std::ranges::all_of(ends, &Exchange::right));
  return arrived;
}

TEST(Pacing, KeepsSendsLevelWithTheSlowestReceiveOnlyOnASlowLink) {
  constexpr std::size_t block = 3 * mebibyte;
  const std::size_t paced = arrived_before_last_rank(800, block, mebibyte / 2);
  EXPECT_GE(paced, mebibyte / 2);
  EXPECT_LT(paced, mebibyte);
  EXPECT_EQ(arrived_before_last_rank(80, block, block), block);
}

Counts draw_counts(std::mt19937& random, std::uint32_t size, bool symmetric) {
  constexpr std::array<std::size_t, 6> most{1,        5000,     mebibyte / 4,
                                            mebibyte, mebibyte, 3 * mebibyte};
  Counts counts(size, std::vector<std::size_t>(size));
  for (std::uint32_t from = 0; from < size; ++from)
    for (std::uint32_t to = 0; to < size; ++to) {
      const std::size_t limit = most[random() % most.size()];
      counts[from][to] = symmetric && to < from ? counts[to][from] : random() % limit;
    }
  return counts;
}

TEST(Pacing, LetsUnevenCallsEndInPlaceAndWithGaps) {
  const ucg_run_t element{.count = 1, .bytes = sizeof(std::int64_t)};
  ucg_datatype_h spaced = nullptr;
  ASSERT_EQ(ucg_datatype_create(&element, 1, 2 * sizeof(std::int64_t), &spaced), UCS_OK);
  const MeasuredLink link(800);
  for (const char* layout : {"5x1x1", "0.0,1.0,0.0,2.0,1.0"}) {
    const World world(5, link.joining(layout));
    world.run([&](std::uint32_t rank) {
      std::mt19937 random(world.size());
      for (const char* algorithm : {"linear", "sparse", "bruck"})
        for (const bool in_place : {false, true}) {
          ucg_group_set_algorithm(world.group(rank), UCG_ALLTOALLV, algorithm);
          const Exchange end(draw_counts(random, world.size(), in_place), rank, in_place,
                             !in_place && rank % 2 == 0 ? spaced : nullptr);
          EXPECT_EQ(ucg_collective_run(world.group(rank), &end.params), UCS_OK);
          EXPECT_TRUE(end.right()) << layout << ' ' << algorithm << ", in place " << in_place;
          EXPECT_STREQ(ucg_group_last_algorithm(world.group(rank)), algorithm);
        }
    });
  }
  ucg_datatype_destroy(spaced);
}

}  // namespace
}  // namespace ucg::test
