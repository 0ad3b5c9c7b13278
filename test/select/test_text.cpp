// Values as people type them, and their text in messages.
#include <gtest/gtest.h>

#include "select/select.hpp"
#include "select/units.hpp"
#include "util/printable.hpp"
#include "util/text.hpp"

namespace ucg::test {
namespace {

using namespace std::chrono_literals;

TEST(Sizes, MayHaveBlanksQuotesFractionsAndAnyCase) {
  for (const char* text : {"1536", " 1536\t", "\"1536\"", "' 1.5k '", "1.5 KiB", "1.5KB", "+1536",
                           "1536 Bytes", "1536.0", "1.536e3", "1536\xC2\xA0"})
    EXPECT_EQ(parse_size(text), 1536) << text;
  EXPECT_EQ(parse_size("18446744073709551615"), UINT64_MAX);
  EXPECT_EQ(parse_size("16777215T"), UINT64_MAX - (std::uint64_t{1} << 40U) + 1);
  for (const char* text : {"", "K", "-1", "0.1K", "1,5K", "1.024", "4.000", "1 2", "1KK", "1i",
                           "1e", "16777216T", "18446744073709551616", "1e127", "\"1"})
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
}

TEST(Times, MayBeInAnyUnitOrInSeveral) {
  for (const char* text : {"5400", "5400 s", "90M", "90 min", "90 Minutes", "1.5h", "'1.5 HOURS'",
                           "1h30m", "1 hr 30 mins", "1:30:00", "5.4e6ms", "0.0625d"})
    EXPECT_EQ(parse_time(text), 90min) << text;
  EXPECT_EQ(parse_time("20 \xC2\xB5s"), 20us);
  EXPECT_EQ(parse_time(".5"), 500ms);
  EXPECT_EQ(parse_time("INF"), forever);
  for (const char* text :
       {"", "s", "-1s", "nan", "5:00", "1h30", "1,5s", "3 weeks", "1e10", "1 ss"})
    EXPECT_EQ(parse_time(text), std::nullopt) << text;
}

TEST(Times, ReadBackAsSpelt) {
  EXPECT_EQ(spelling_of(2min), "120s");
  for (const auto time : std::initializer_list<std::chrono::nanoseconds>{1ns, 10s, 1500ms, forever})
    EXPECT_EQ(parse_time(spelling_of(time)), time);
}

TEST(Preferences, MayHaveBlanksQuotesAndHyphens) {
  const auto name = [](const char* text) {
    const auto preference = parse_preference(Collective::allreduce, text);
    return preference ? name_of(*preference) : "none";
  };
  for (const char* text : {" 1 ", "01", "\"Recursive Doubling\"", "RECURSIVE-DOUBLING\r"})
    EXPECT_EQ(name(text), "recursive_doubling") << text;
  EXPECT_EQ(name("00"), "auto");
  for (const char* text : {"", "4294967296", "-1", "1x"}) EXPECT_EQ(name(text), "none") << text;
}

TEST(Printable, KeepsLettersAndSpellsOutTheRest) {
  EXPECT_EQ(printable("Löser 求解 😀"), "Löser 求解 😀");
  EXPECT_EQ(printable("a\x1b[2J\n\r\x7f"), R"(a\x1b[2J\x0a\x0d\x7f)");
  // The escape of eight bits, as a byte, in UTF-8 and overlong; a cut character; a surrogate.
  EXPECT_EQ(printable("\x9b \xc2\x9b \xe0\x82\x9b \xe6\xb1 \xed\xa0\x80"),
            R"(\x9b \xc2\x9b \xe0\x82\x9b \xe6\xb1 \xed\xa0\x80)");
  EXPECT_EQ(printable_lines("a\n\tb\n"), "a\n\\x09b\n");
  EXPECT_EQ(shell_word("it's\\"), R"('it'\''s\')");
  EXPECT_EQ(shell_word("it's\\\x1b"), R"($'it\'s\\\x1b')");
}

}  // namespace
}  // namespace ucg::test
