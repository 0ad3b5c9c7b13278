// Every kernel, on every Highway target that this CPU has.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <random>
#include <vector>

#include "reduce/average.hpp"
#include "reduce/half_kernels.hpp"
#include "reduce/kernels.hpp"
#include "runtime/cpu_targets.hpp"

namespace ucg {
namespace {

using Bytes = std::vector<std::uint8_t>;

// ---- A plain reference, on the bytes of one element ----

template <class T>
Bytes bytes_of(T value) {
  Bytes bytes(sizeof(T));
  const bool x87 = std::is_floating_point_v<T> && std::numeric_limits<T>::digits == 64;
  std::memcpy(bytes.data(), &value, x87 ? 10 : sizeof(T));
  return bytes;
}

template <class T>
T value_of(const Bytes& bytes, std::size_t offset = 0) {
  T value;
  std::memcpy(&value, &bytes.at(offset), sizeof(T));
  return value;
}

Bytes joined(Bytes first, const Bytes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <std::integral T>
T expected(ucg_op_t op, T a, T b) {
  const auto wide = [](T value) { return static_cast<std::uint64_t>(value); };
  switch (op) {
    case UCG_OP_SUM: return static_cast<T>(wide(a) + wide(b));
    case UCG_OP_PROD: return static_cast<T>(wide(a) * wide(b));
    case UCG_OP_MIN: return std::min(a, b);
    case UCG_OP_MAX: return std::max(a, b);
    case UCG_OP_LAND: return a && b;
    case UCG_OP_LOR: return a || b;
    case UCG_OP_LXOR: return !a != !b;
    case UCG_OP_BAND: return a & b;
    case UCG_OP_BOR: return a | b;
    default: return a ^ b;
  }
}

template <std::floating_point T>
T expected(ucg_op_t op, T a, T b) {
  if (std::isnan(a)) return a;
  if (std::isnan(b)) return b;
  const bool a_below = a < b || (a == b && std::signbit(a));
  if (op == UCG_OP_MIN) return a_below ? a : b;
  if (op == UCG_OP_MAX) return a_below ? b : a;
  const T result = op == UCG_OP_PROD ? a * b : a + b;
  return std::isnan(result) ? std::numeric_limits<T>::quiet_NaN() : result;
}

template <class T>
T draw(std::mt19937_64& random) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> pool = {0, 1, 2, static_cast<T>(-1), Limits::lowest(), Limits::max()};
  if constexpr (std::integral<T>) {
    if (random() % 2) return static_cast<T>(random());
  } else {
    if (random() % 2) return std::uniform_real_distribution<T>(-9, 9)(random);
    pool.insert(pool.end(), {-T{0}, Limits::infinity(), -Limits::infinity(), Limits::denorm_min(),
                             std::nanf("17"), -std::nanf("42")});
  }
  return pool[random() % pool.size()];
}

struct TypeCase {
  ucg_type_t type;
  std::vector<ucg_op_t> ops;
  std::function<Bytes(std::mt19937_64&)> draw;
  std::function<Bytes(ucg_op_t, const Bytes&, const Bytes&)> combine;
};

template <class T>
TypeCase number(ucg_type_t type) {
  std::vector ops = {UCG_OP_SUM, UCG_OP_PROD, UCG_OP_MIN, UCG_OP_MAX};
  if (std::integral<T>)
    ops.insert(ops.end(),
               {UCG_OP_LAND, UCG_OP_LOR, UCG_OP_LXOR, UCG_OP_BAND, UCG_OP_BOR, UCG_OP_BXOR});
  else
    ops.push_back(UCG_OP_AVG);
  return {type, ops, [](std::mt19937_64& random) { return bytes_of(draw<T>(random)); },
          [](ucg_op_t op, const Bytes& left, const Bytes& right) {
            return bytes_of(expected(op, value_of<T>(left), value_of<T>(right)));
          }};
}

template <class First, class Second>
Bytes draw_two(std::mt19937_64& random) {
  const Bytes first = bytes_of(draw<First>(random));
  return joined(first, bytes_of(draw<Second>(random)));
}

template <class T>
TypeCase complex(ucg_type_t type) {
  const auto combine = [](ucg_op_t op, const Bytes& left, const Bytes& right) {
    const auto sum = [](T x, T y) { return bytes_of(expected(UCG_OP_SUM, x, y)); };
    const auto times = [](T x, T y) { return expected(UCG_OP_PROD, x, y); };
    const T a = value_of<T>(left);
    const T b = value_of<T>(left, sizeof(T));
    const T c = value_of<T>(right);
    const T d = value_of<T>(right, sizeof(T));
    if (op != UCG_OP_PROD) return joined(sum(a, c), sum(b, d));
    const T bd = times(b, d);
    return joined(sum(times(a, c), std::isnan(bd) ? bd : -bd), sum(times(a, d), times(b, c)));
  };
  return {type, {UCG_OP_SUM, UCG_OP_PROD, UCG_OP_AVG}, draw_two<T, T>, combine};
}

template <class Value, class Index>
TypeCase located(ucg_type_t type) {
  const auto combine = [](ucg_op_t op, const Bytes& left, const Bytes& right) {
    const auto a = value_of<Value>(left);
    const auto b = value_of<Value>(right);
    if (std::isnan(a) != std::isnan(b)) return std::isnan(a) ? left : right;
    if (a != b && !std::isnan(a)) return (a < b) == (op == UCG_OP_MINLOC) ? left : right;
    const auto index = [](const Bytes& pair) { return value_of<Index>(pair, sizeof(Value)); };
    return index(right) < index(left) ? right : left;
  };
  return {type, {UCG_OP_MINLOC, UCG_OP_MAXLOC}, draw_two<Value, Index>, combine};
}

// A 16-bit format, by its definition.
struct Half {
  ucg_type_t type;
  int fraction_bits, bias;

  std::uint16_t infinity() const { return (2U * bias + 1) << fraction_bits; }
  // Infinity's bits give the next power of two, which is what rounding compares with.
  double magnitude_of(unsigned bits) const {
    const int exponent = static_cast<int>(bits >> fraction_bits);
    const unsigned fraction = bits % (1U << fraction_bits);
    return std::ldexp(exponent == 0 ? fraction : fraction + (1U << fraction_bits),
                      std::max(exponent, 1) - bias - fraction_bits);
  }
  float value_of(std::uint16_t bits) const {
    const unsigned rest = bits & 0x7FFFU;
    if (rest > infinity()) return NAN;
    const float magnitude = rest == infinity() ? INFINITY : static_cast<float>(magnitude_of(rest));
    return bits == rest ? magnitude : -magnitude;
  }
  std::uint16_t nearest_to(float value) const {
    if (std::isnan(value)) return infinity() | (1U << (fraction_bits - 1));
    unsigned below = 0;
    for (unsigned step = 0x4000; step > 0; step /= 2)
      if (below + step < infinity() && magnitude_of(below + step) <= std::abs(value)) below += step;
    const double middle = (magnitude_of(below) + magnitude_of(below + 1)) / 2;
    const bool is_above = std::abs(value) > middle || (std::abs(value) == middle && below % 2 == 1);
    return (std::signbit(value) ? 0x8000U : 0) + below + (is_above ? 1 : 0);
  }
};
constexpr Half float16{UCG_TYPE_FLOAT16, 10, 15}, bfloat16{UCG_TYPE_BFLOAT16, 7, 127};

TypeCase half(const Half& format) {
  return {format.type,
          {UCG_OP_SUM, UCG_OP_PROD, UCG_OP_MIN, UCG_OP_MAX, UCG_OP_AVG},
          [&format](std::mt19937_64& random) {
            return bytes_of(format.nearest_to(draw<float>(random)));
          },
          [&format](ucg_op_t op, const Bytes& left, const Bytes& right) {
            return bytes_of(
                format.nearest_to(expected(op, format.value_of(value_of<std::uint16_t>(left)),
                                           format.value_of(value_of<std::uint16_t>(right)))));
          }};
}

TypeCase boolean() {
  TypeCase result = number<std::uint8_t>(UCG_TYPE_BOOL);
  result.combine = [](ucg_op_t op, const Bytes& left, const Bytes& right) {
    const int ones = (left[0] != 0 ? 1 : 0) + (right[0] != 0 ? 1 : 0);
    if (op == UCG_OP_LXOR || op == UCG_OP_BXOR) return Bytes{ones == 1};
    const bool is_and =
        op == UCG_OP_PROD || op == UCG_OP_MIN || op == UCG_OP_LAND || op == UCG_OP_BAND;
    return Bytes{is_and ? ones == 2 : ones > 0};
  };
  return result;
}

std::vector<TypeCase> type_cases() {
  return {number<std::uint8_t>(UCG_TYPE_UINT8),
          number<std::uint16_t>(UCG_TYPE_UINT16),
          number<std::uint32_t>(UCG_TYPE_UINT32),
          number<std::uint64_t>(UCG_TYPE_UINT64),
          number<std::int8_t>(UCG_TYPE_INT8),
          number<std::int16_t>(UCG_TYPE_INT16),
          number<std::int32_t>(UCG_TYPE_INT32),
          number<std::int64_t>(UCG_TYPE_INT64),
          number<float>(UCG_TYPE_FLOAT),
          number<double>(UCG_TYPE_DOUBLE),
          number<long double>(UCG_TYPE_LONG_DOUBLE),
          complex<float>(UCG_TYPE_FLOAT_COMPLEX),
          complex<double>(UCG_TYPE_DOUBLE_COMPLEX),
          complex<long double>(UCG_TYPE_LONG_DOUBLE_COMPLEX),
          located<std::int16_t, std::int32_t>(UCG_TYPE_INT16_INT32),
          located<std::int32_t, std::int32_t>(UCG_TYPE_INT32_INT32),
          located<std::int64_t, std::int32_t>(UCG_TYPE_INT64_INT32),
          located<float, std::int32_t>(UCG_TYPE_FLOAT_INT32),
          located<double, std::int32_t>(UCG_TYPE_DOUBLE_INT32),
          located<long double, std::int32_t>(UCG_TYPE_LONG_DOUBLE_INT32),
          located<float, float>(UCG_TYPE_FLOAT_FLOAT),
          located<double, double>(UCG_TYPE_DOUBLE_DOUBLE),
          {UCG_TYPE_OPAQUE, {}, nullptr, nullptr},
          half(float16),
          half(bfloat16),
          boolean()};
}

// ---- The tests ----

constexpr std::size_t max_count = 130;  // two of the widest vectors of bytes, and a tail

// The first `size` bytes, `offset` bytes into a buffer that has guard bytes at both ends.
Bytes guarded(const Bytes& bytes, std::size_t size, std::size_t offset) {
  Bytes buffer(offset + size + 64, 0xA5);
  std::copy_n(bytes.data(), size, &buffer[offset]);
  return buffer;
}

void expect_kernel_gives(Kernel kernel, std::size_t element_size, const Bytes& left,
                         const Bytes& right, const Bytes& result) {
  for (std::size_t count = 0; count <= max_count; ++count) {
    const std::size_t size = count * element_size;
    const std::size_t offset = 1 + count % 17;
    const Bytes wanted = guarded(result, size, offset);
    Bytes a = guarded(left, size, offset);
    Bytes b = guarded(right, size, offset);
    Bytes apart = guarded(Bytes(size, 0xFF), size, offset);
    kernel(&apart[offset], left.data(), &b[offset], count);
    kernel(&a[offset], &a[offset], right.data(), count);
    kernel(&b[offset], left.data(), &b[offset], count);
    ASSERT_EQ(apart, wanted) << "count " << count;
    ASSERT_EQ(a, wanted) << "into the left operand, count " << count;
    ASSERT_EQ(b, wanted) << "into the right operand, count " << count;
  }
}

std::vector<std::int64_t> supported_targets() {
  std::vector<std::int64_t> targets;
  for (std::int64_t rest = hwy::SupportedTargets() & HWY_TARGETS; rest != 0; rest &= rest - 1)
    targets.push_back(rest & -rest);
  return targets;
}

TEST(Targets, UcgFindsThoseThatHighwayFinds) {
  EXPECT_EQ(cpu_targets() & HWY_TARGETS,
            (hwy::SupportedTargets() | HWY_STATIC_TARGET) & HWY_TARGETS);
}

class OnTarget : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { choose_targets(GetParam() | HWY_STATIC_TARGET); }
  void TearDown() override { choose_targets(0); }

  static void choose_targets(std::int64_t targets) {
    hwy::SetSupportedTargetsForTest(targets);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  }

  // The same bits in the vector body and in the tail.
  static void expect_everywhere(ucg_type_t type, ucg_op_t op, const Bytes& left, const Bytes& right,
                                const Bytes& result) {
    SCOPED_TRACE(testing::Message() << "type " << type << ", op " << op);
    const auto repeated = [](const Bytes& element) {
      Bytes all;
      for (std::size_t i = 0; i < max_count; ++i) all = joined(std::move(all), element);
      return all;
    };
    expect_kernel_gives(reduce::dispatch_kernel(type, op), type_sizes[type], repeated(left),
                        repeated(right), repeated(result));
  }

  template <class T>
  static void expect_everywhere(ucg_type_t type, ucg_op_t op, T left, T right, T result) {
    expect_everywhere(type, op, bytes_of(left), bytes_of(right), bytes_of(result));
  }
};

INSTANTIATE_TEST_SUITE_P(Highway, OnTarget, testing::ValuesIn(supported_targets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(OnTarget, EveryKernelMatchesThePlainReference) {
  std::mt19937_64 random(1);
  for (const TypeCase& each : type_cases()) {
    for (const ucg_op_t op : each.ops) {
      SCOPED_TRACE(testing::Message() << "type " << each.type << ", op " << op);
      Bytes left;
      Bytes right;
      Bytes result;
      for (std::size_t i = 0; i < max_count; ++i) {
        const Bytes a = each.draw(random);
        const Bytes b = each.draw(random);
        left = joined(std::move(left), a);
        right = joined(std::move(right), b);
        result = joined(std::move(result), each.combine(op, a, b));
      }
      ASSERT_EQ(result.size(), max_count * type_sizes[each.type]);
      expect_kernel_gives(reduce::dispatch_kernel(each.type, op), type_sizes[each.type], left,
                          right, result);
    }
  }
}

TEST_P(OnTarget, IntegersWrapAndKeepTheirSignedness) {
  expect_everywhere<std::uint8_t>(UCG_TYPE_UINT8, UCG_OP_SUM, 200, 100, 44);
  expect_everywhere<std::uint16_t>(UCG_TYPE_UINT16, UCG_OP_PROD, 65535, 65535, 1);
  expect_everywhere<std::uint64_t>(UCG_TYPE_UINT64, UCG_OP_MIN, 0, UINT64_MAX, 0);
  expect_everywhere<std::int8_t>(UCG_TYPE_INT8, UCG_OP_MIN, -1, 1, -1);
  expect_everywhere<std::int32_t>(UCG_TYPE_INT32, UCG_OP_LAND, 2, 4, 1);
  expect_everywhere<std::int32_t>(UCG_TYPE_INT32, UCG_OP_LXOR, 2, -4, 0);
}

TEST_P(OnTarget, NegativeZeroIsBelowPositiveZero) {
  expect_everywhere(UCG_TYPE_DOUBLE, UCG_OP_MIN, 0.0, -0.0, -0.0);
  expect_everywhere(UCG_TYPE_DOUBLE, UCG_OP_MIN, -0.0, 0.0, -0.0);
  expect_everywhere(UCG_TYPE_FLOAT, UCG_OP_MAX, 0.0F, -0.0F, 0.0F);
  expect_everywhere(UCG_TYPE_FLOAT, UCG_OP_MAX, -0.0F, 0.0F, 0.0F);
}

TEST_P(OnTarget, NansKeepTheirBits) {
  constexpr std::uint32_t quiet = 0xFFC00011;
  constexpr std::uint32_t signalling = 0x7F800022;
  constexpr auto one = std::bit_cast<std::uint32_t>(1.0F);
  for (const ucg_op_t op : {UCG_OP_SUM, UCG_OP_PROD, UCG_OP_MIN, UCG_OP_MAX}) {
    expect_everywhere(UCG_TYPE_FLOAT, op, quiet, signalling, quiet);
    expect_everywhere(UCG_TYPE_FLOAT, op, signalling, quiet, signalling);
    expect_everywhere(UCG_TYPE_FLOAT, op, one, quiet, quiet);
    expect_everywhere(UCG_TYPE_FLOAT, op, quiet, one, quiet);
  }
  // Infinity minus infinity, which x86 and Arm give different signs.
  expect_everywhere<std::uint32_t>(UCG_TYPE_FLOAT, UCG_OP_SUM, 0x7F800000, 0xFF800000, 0x7FC00000);
}

TEST_P(OnTarget, ComplexProductsRoundEachTerm) {
  // x * x is inexact, so a fused x * x - x * x would not be zero.
  const double x = 1 + 0x1p-30;
  const Bytes operand = joined(bytes_of(x), bytes_of(x));
  expect_everywhere(UCG_TYPE_DOUBLE_COMPLEX, UCG_OP_PROD, operand, operand,
                    joined(bytes_of(0.0), bytes_of(2 + 0x1p-28)));
}

TEST_P(OnTarget, TheLowerIndexBreaksATie) {
  const auto pair = [](std::int32_t index) { return joined(bytes_of(2.5), bytes_of(index)); };
  expect_everywhere(UCG_TYPE_DOUBLE_INT32, UCG_OP_MINLOC, pair(7), pair(3), pair(3));
  expect_everywhere(UCG_TYPE_DOUBLE_INT32, UCG_OP_MAXLOC, pair(3), pair(7), pair(3));
}

TEST_P(OnTarget, LongDoublePaddingIsZero) {
  if (std::numeric_limits<long double>::digits != 64) GTEST_SKIP() << "there is no padding";
  Bytes dirty = bytes_of(1.0L);
  std::fill(dirty.begin() + 10, dirty.end(), 0xEE);
  expect_everywhere(UCG_TYPE_LONG_DOUBLE, UCG_OP_MAX, dirty, dirty, bytes_of(1.0L));
}

// Each of the 65,536 values meets three others, in the same place of the vector or not.
TEST_P(OnTarget, HalvesAccumulateInFloatAndRoundToNearestEven) {
  constexpr std::size_t count = 0x10000 + 5;
  std::mt19937_64 random(1);
  for (const Half& format : {float16, bfloat16}) {
    std::array<std::vector<std::uint16_t>, 4> terms;
    for (std::size_t i = 0; i < count; ++i)
      for (std::size_t term = 0; term < terms.size(); ++term)
        terms[term].push_back(term == 0 ? i : (i ^ (random() & 0x8FFFU)));
    const Accumulator& sum = *find_accumulator(format.type, UCG_OP_SUM);
    std::vector<float> running(count);
    std::vector<std::uint16_t> result(count);
    sum.first(running.data(), terms[0].data(), terms[1].data(), count);
    sum.next(running.data(), running.data(), terms[2].data(), count);
    sum.last(result.data(), running.data(), terms[3].data(), count);
    std::vector<std::uint16_t> thirds = terms[0];
    divide(format.type, std::as_writable_bytes(std::span(thirds)), 3);
    for (std::size_t i = 0; i < count; ++i) {
      const auto term = [&](int number) { return format.value_of(terms[number][i]); };
      ASSERT_EQ(result[i], format.nearest_to(term(0) + term(1) + term(2) + term(3))) << i;
      ASSERT_EQ(thirds[i], format.nearest_to(term(0) / 3)) << i;
    }
  }
}

TEST(FindKernel, HasOneJustWhereTheOpApplies) {
  const auto cases = type_cases();
  ASSERT_EQ(cases.size(), UCG_TYPE_LAST);
  for (const TypeCase& each : cases) {
    for (int number = 0; number <= UCG_OP_LAST; ++number) {
      const auto op = static_cast<ucg_op_t>(number);
      EXPECT_EQ(find_kernel(each.type, op) != nullptr, std::ranges::count(each.ops, op) == 1);
      EXPECT_EQ(find_kernel(each.type, op), reduce::dispatch_kernel(each.type, op));
    }
  }
  EXPECT_EQ(find_kernel(UCG_TYPE_LAST, UCG_OP_SUM), nullptr);
}

}  // namespace
}  // namespace ucg
