// Packing and unpacking, against a list of every byte's offset.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "datatype/region.hpp"

namespace ucg {
namespace {

struct Sample {
  std::shared_ptr<const Datatype> type;
  std::vector<std::ptrdiff_t> offsets;  // of one instance, from 0 to its extent
};

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  std::size_t pick(std::initializer_list<std::size_t> all) {
    return all.begin()[below(all.size())];
  }

  Sample sample(int depth) {
    const Sample inner = depth > 0 ? sample(depth - 1) : Sample{};
    std::vector<Datatype::Run> runs(pick({1, 1, 2, 3, depth == 0 ? 20U : 2U}));
    Sample made;
    std::ptrdiff_t end = 0;
    for (Datatype::Run& run : runs) {
      run.inner = below(4) > 0 ? inner.type.get() : nullptr;
      run.bytes = run.inner != nullptr ? run.inner->size() : pick({1, 4, 8, 8, 1 + below(140)});
      run.count = pick({1, 1, 2, 5});
      place(run, end);
      for (std::size_t item = 0; item < run.count; ++item)
        for (std::size_t byte = 0; byte < run.bytes; ++byte)
          made.offsets.push_back(
              run.offset + (static_cast<std::ptrdiff_t>(item) * run.stride) +
              (run.inner != nullptr ? inner.offsets[byte] : static_cast<std::ptrdiff_t>(byte)));
    }
    made.type = std::make_shared<Datatype>(runs, end + gap(), std::vector{inner.type});
    return made;
  }

 private:
  std::ptrdiff_t gap() { return static_cast<std::ptrdiff_t>(pick({0, 0, 4, 9})); }

  void place(Datatype::Run& run, std::ptrdiff_t& end) {
    run.stride = gap() + (run.inner != nullptr ? run.inner->extent()
                                               : static_cast<std::ptrdiff_t>(run.bytes));
    run.offset = end + gap();
    end = run.offset + (static_cast<std::ptrdiff_t>(run.count) * run.stride);
    if (below(5) > 0) return;
    run.offset = end - run.stride;
    run.stride = -run.stride;
  }

  std::mt19937 engine_;
};

TEST(Datatype, MovesAnyStretchAndNothingElse) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    Dice dice(seed);
    const auto [type, offsets] = dice.sample(static_cast<int>(seed % 3));
    ASSERT_EQ(type->size(), offsets.size()) << seed;
    const std::size_t instances = 1 + (dice.pick({0, 3000, 9000}) / offsets.size());
    std::vector<std::byte> buffer(instances * type->extent());
    const std::size_t from = dice.pick({0, dice.below(instances * offsets.size())});
    const std::size_t rest = (instances * offsets.size()) - from;
    std::vector<std::byte> packed(dice.pick({rest, 1 + dice.below(rest)}));
    std::vector<std::byte> expected = buffer;
    for (std::size_t at = from; at < from + packed.size(); ++at)
      expected[(at / offsets.size() * type->extent()) + offsets[at % offsets.size()]] =
          packed[at - from] = static_cast<std::byte>(1 + dice.below(255));

    type->unpack(buffer.data(), from, packed);
    ASSERT_TRUE(buffer == expected) << seed;
    std::vector<std::byte> again(packed.size());
    type->pack(buffer.data(), from, again);
    ASSERT_TRUE(again == packed) << seed;
    std::vector<std::byte> other(buffer.size());
    copy({other.data(), packed.size(), type.get(), from},
         {buffer.data(), packed.size(), type.get(), from});
    ASSERT_TRUE(other == expected) << seed;
  }
}

TEST(Datatype, ARegularListIsOneRun) {
  std::vector<Datatype::Run> list(1000);
  for (std::ptrdiff_t block = 0; block < 1000; ++block) list[block] = {24 * block, 1, 0, 8};
  const auto row =
      std::make_shared<Datatype>(list, 24000, std::vector<std::shared_ptr<const Datatype>>());
  const std::array rows{Datatype::Run{0, 1 << 20, 24000, row->size(), row.get()}};
  const Datatype matrix(rows, 0, {row});
  ASSERT_EQ(matrix.runs().size(), 1U);
  EXPECT_EQ(matrix.pieces(), 1000U << 20U);
}

TEST(CopyBytes, CopiesExactlyWhereverTheTwoLieInTheirPages) {
  constexpr std::size_t half = std::size_t{3} * 4096;
  Dice dice(1);
  std::vector<std::byte> before(2 * half);
  for (std::byte& byte : before) byte = static_cast<std::byte>(dice.below(256));
  for (const std::size_t lead : {0, 1, 16, 63, 64, 4080})
    for (const std::size_t bytes : {0, 7, 8, 17, 2048, 2049, 4096, 6151}) {
      std::vector<std::byte> actual = before;
      std::vector<std::byte> expected = before;
      copy_bytes(&actual[half + lead], {actual.data(), bytes});
      std::copy_n(before.begin(), bytes, &expected[half + lead]);
      EXPECT_EQ(actual, expected) << bytes << " bytes, " << lead << " further on";
    }
}

}  // namespace
}  // namespace ucg
