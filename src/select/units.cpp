#include "select/units.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "util/text.hpp"

namespace ucg {
namespace {

constexpr std::uint64_t second = 1'000'000'000;
constexpr std::uint64_t minute = 60 * second;
constexpr std::uint64_t hour = 60 * minute;
constexpr std::uint64_t longest_time = second * 1'000'000'000;
constexpr std::string_view digits = "0123456789";

// Takes the longest run of these letters off the front.
std::string_view take(std::string_view& text, std::string_view letters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(run.size());
  return run;
}

struct Amount {
  std::uint64_t mantissa = 0;
  int exponent = 0;  // of ten
  std::string_view unit;
};

// Takes a number and its unit, such as "1.5e3 ms", off the front of text in lower case.
std::optional<Amount> take_amount(std::string_view& text) {
  Amount amount;
  if (text.starts_with('+')) text.remove_prefix(1);
  std::string mantissa(take(text, digits));
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    const std::string_view fraction = take(text, digits);
    mantissa += fraction;
    amount.exponent = -static_cast<int>(fraction.size());
  }
  if (std::from_chars(mantissa.data(), mantissa.data() + mantissa.size(), amount.mantissa).ec !=
      std::errc())
    return std::nullopt;
  if (text.starts_with('e')) {
    text.remove_prefix(text.starts_with("e+") ? 2 : 1);
    std::int8_t exponent = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent);
    if (error != std::errc()) return std::nullopt;
    text = {end, text.end()};
    amount.exponent += exponent;
  }
  text = trimmed(text);
  amount.unit = take(text, "abcdefghijklmnopqrstuvwxyz\xC2\xB5");
  text = trimmed(text);
  return amount;
}

enum class Fraction : std::uint8_t { refused, dropped };

std::optional<std::uint64_t> product(Amount amount, std::uint64_t factor, Fraction fraction) {
  __uint128_t value = __uint128_t{amount.mantissa} * factor;
  for (; amount.exponent < 0; ++amount.exponent, value /= 10)
    if (value % 10 != 0 && fraction == Fraction::refused) return std::nullopt;
  for (; amount.exponent > 0 && value <= UINT64_MAX; --amount.exponent) value *= 10;
  if (value > UINT64_MAX) return std::nullopt;
  return static_cast<std::uint64_t>(value);
}

// 0 if it is no unit.
std::uint64_t nanoseconds_in(std::string_view unit) {
  struct Unit {
    std::uint64_t nanoseconds;
    std::array<std::string_view, 4> names;
  };
  constexpr auto units = std::to_array<Unit>({
      {1, {"ns", "nsec", "nanosecond"}},
      {1'000, {"us", "usec", "microsecond", "\xC2\xB5s"}},
      {1'000'000, {"ms", "msec", "millisecond"}},
      {second, {"s", "sec", "second"}},
      {minute, {"m", "min", "minute"}},
      {hour, {"h", "hr", "hour"}},
      {24 * hour, {"d", "day"}},
  });
  if (unit.size() > 2 && unit.ends_with('s') && !unit.starts_with('\xC2')) unit.remove_suffix(1);
  for (const auto& [nanoseconds, names] : units)
    if (!unit.empty() && std::ranges::count(names, unit) > 0) return nanoseconds;
  return 0;
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const std::string lower = in_lower_case(unquoted(text));
  std::string_view rest = lower;
  const std::optional<Amount> amount = take_amount(rest);
  // Where a point groups digits, 4.000 means 4000.
  if (!amount || !rest.empty() || lower.ends_with(".000")) return std::nullopt;
  std::uint64_t factor = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    for (const char* ending : {"", "b", "i", "ib", "byte", "bytes"})
      if (amount->unit == prefix + ending && !amount->unit.starts_with('i'))
        return product(*amount, factor, Fraction::refused);
    factor <<= 10U;
  }
  return std::nullopt;
}

std::optional<std::chrono::nanoseconds> parse_time(std::string_view text) {
  std::string lower = in_lower_case(unquoted(text));
  for (const char* word : {"inf", "infinite", "infinity", "never", "unlimited"})
    if (lower == word) return forever;
  // Batch systems differ on what 5:00 means, but not on 0:05:00.
  if (std::ranges::count(lower, ':') == 2) {
    lower[lower.find(':')] = 'h';
    lower[lower.find(':')] = 'm';
    lower += 's';
  }

  std::uint64_t total = 0;
  std::string_view rest = lower;
  for (bool first = true; first || !rest.empty(); first = false) {
    const std::optional<Amount> amount = take_amount(rest);
    if (!amount) return std::nullopt;
    const bool is_bare = first && rest.empty() && amount->unit.empty();
    const std::uint64_t unit = is_bare ? second : nanoseconds_in(amount->unit);
    const std::optional<std::uint64_t> part = product(*amount, unit, Fraction::dropped);
    if (unit == 0 || !part || *part > longest_time - total) return std::nullopt;
    total += *part;
  }
  return std::chrono::nanoseconds(total);
}

std::string spelling_of(std::chrono::nanoseconds time) {
  if (time == forever) return "inf";
  std::string text = fmt::format("{}.{:09}", time.count() / second, time.count() % second);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + 's';
}

}  // namespace ucg
