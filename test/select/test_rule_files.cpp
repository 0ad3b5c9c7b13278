// Files as people save them, broken ones, and drawn ones.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "reading.hpp"

namespace ucg::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string replaced(std::string_view text, char old, std::string_view with) {
  std::string result;
  for (const char letter : text) letter == old ? result += with : result += letter;
  return result;
}

TEST(RuleFiles, MeanTheSameHoweverTheyAreSaved) {
  for (const std::string_view clean : every_format) {
    std::string upper(clean);
    std::ranges::transform(upper, upper.begin(),
                           [](unsigned char letter) { return std::toupper(letter); });
    for (const std::string& saved :
         {upper, "\xEF\xBB\xBF" + replaced(clean, '\n', "\r\n"), replaced(clean, '\n', "\r"),
          replaced(clean, ' ', "\xC2\xA0"), replaced(clean, '\n', "\t\n\n\t"),
          "# 1 caf\xE9\n" + replaced(clean, '\n', " # 2 {\"\n")})
      EXPECT_EQ(meaning(read(saved)), meaning(read(clean))) << saved;
  }
  EXPECT_EQ(meaning(read("/* a\n*/" + replaced(own_rules, '\n', "// }\n"))),
            meaning(read(own_rules)));
  EXPECT_EQ(meaning(read(replaced(open_mpi_json, '5', "5.0"))), meaning(read(open_mpi_json)));
}

std::string own_rule(std::string_view members) {
  return fmt::format("{{\"version\": 1, \"rules\": [\n{{\"collective\": \"bcast\",\n{}}}]}}",
                     members);
}

TEST(RuleFiles, ThatAreBrokenAreRefusedWithLineAndCause) {
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {" \n# nothing\n", "file:1: the file is empty"},
      {std::string("\xFF\xFE{\0", 4), "save it as UTF-8"},
      {"dear diary", "file:1: the file ends where Open MPI's rules have the number of collectives"},
      {"{}", "holds no rules"},
      {"[1]", "the file needs an object"},
      {"{\"version\": 1,\n\"rules\": [\n{", "file:3: this is not JSON"},
      {R"({"version": 3, "rules": []})", "reads versions 1 and 2 of its rules, not 3"},
      {R"({"version": 1, "model": {}, "rules": []})", "'model' needs version 2"},
      {R"({"version": 2, "model": {"link_byte": 8}, "rules": []})", "'link_byte'"},
      {R"({"version": 2, "model": {"link_byte_ps": 0}, "rules": []})", "is from 1 to"},
      {R"({"version": 2, "model": {"link_byte_ps": 0.5}, "rules": []})", "0.5"},
      {R"({"rules": []})", "'version' is missing"},
      {own_rule(R"("algorithm": "ring")"), "file:3: unknown algorithm 'ring' for bcast: use auto"},
      {own_rule(R"("algoritm": 1)"), "file:3: unknown key 'algoritm'"},
      {own_rule(R"("radix": 2)"), "file:2: 'algorithm' is missing"},
      {own_rule(R"("algorithm": 1, "algorithm": 2)"), "'algorithm' appears twice"},
      {own_rule(R"("algorithm": 1, "radix": 1)"), "a radix is from 2"},
      {own_rule(R"("algorithm": 1, "bytes": {"min": 9, "max": 8})"),
       "file:3: the range of 'bytes' is reversed"},
      {own_rule(R"("algorithm": 1, "bytes": -1)"), "'-1' is not a size"},
      {own_rule(R"("algorithm": 1, "bytes": "99999999999999G")"), "not a size below 2^64"},
      {own_rule(R"("algorithm": 1, "bytes": [1, 2])"), "'bytes' needs an object"},
      {own_rule(R"("algorithm": "auto", "radix": 4)"), "need a named algorithm, not 'auto'"},
      {own_rule(R"("algorithm": 1, "commutative": "maybe")"), "is true or false"},
      {"1\n2 1 4 1\n0 3 0", "file:3: the file ends where Open MPI's rules have a segment size"},
      {"1\n2 1 4 1\n64K 3 0 0", "file:3: expected a message size, a whole number, not '64k'"},
      {"1\n2 1 4 1\n0 -3 0 0", "not '-3'"},
      {"1\n2 1 4 1\n0 8 0 0", "file:3: allreduce has no algorithm '8' in Open MPI"},
      {"1\n22 0", "file:2: Open MPI has no collective with the id 22"},
      {"2\n2 0\n2 0", "file:3: allreduce (id 2) appears twice"},
      {"1\n2 2\n4\n2\n0 3 0 0\n8\n11\n0 4 0 0",
       "Line 4 announces 2 rules, but line 6 is not a whole one"},
      {R"({"collectives": {"allreduse": []}})", "unknown collective 'allreduse'"},
      {R"({"collectives": {"bcast": [{"rules": [{"alg": "fast"}]}]}})",
       "bcast has no algorithm 'fast'"},
      {R"({"collectives": {"bcast": [{"comm_size_min": 3, "comm_size_max": 2, "rules": []}]}})",
       "comm_size_min is above"},
      {"{\"collective=bcast\": {\n\"replace me\": {}}}", "file:2: unknown key 'replace me'"},
      {R"({"collective=bcast": {"comm_size<8": {}}})", "leads to no algorithm"},
      {R"({"collective=bcast": {"algorithm=MPIR_Reduce_intra_binomial": {}}})",
       "MPICH has no algorithm"},
      {R"({"comm_size<8": {"algorithm=MPIR_Bcast_intra_binomial": {}}, "comm_size=any": {}})",
       "under no 'collective="},
      {"MPI_Bcast\n4\n1\n1 bcast_as_magic\n0", "file:4: bcast has no mock-up 'bcast_as_magic'"},
      {"MPI_Bcast\n4\n1\n1 bcast_as_allgatherv\n1\n9 8 1", "file:6: the range is reversed"},
      {"MPI_Bcast\n4\n1\n1 bcast_as_allgatherv\n1\n8 9 2",
       "file:6: no mock-up above has the id '2'"},
      {"MPI_Bcast\n4\n1\n1 bcast_as_allgatherv\n2\n8 9 1", "file:6: the file ends"},
      {"size_msg_buffer_bytes 1\nsize_of_it 2", "file:2: unknown key 'size_of_it'"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message)) << text;
}

TEST(RuleFiles, WarnOfWhatTheirCountsLeaveOut) {
  EXPECT_THAT(read("1\n2 0\n7 0").warnings,
              ElementsAre(HasSubstr("file:3: this and what follows is ignored")));
  EXPECT_THAT(read(std::string(profile) + "300 400 7").warnings,
              ElementsAre(HasSubstr("file:10: this and")));
}

TEST(RuleFiles, AreRefusedPastTheLimits) {
  EXPECT_EQ(refusal("0" + std::string(most_file_bytes - 1, ' ')), "");
  EXPECT_THAT(refusal("0" + std::string(most_file_bytes, ' ')), HasSubstr("limit of 4 MiB"));
  EXPECT_THAT(refusal(std::string(1'000'000, '[')), HasSubstr("deeper than the limit"));
  std::string rows;
  for (std::size_t size = 0; size <= most_rules; ++size)
    rows += fmt::format("{} 3 0 0\n", size + 1);
  EXPECT_EQ(refusal(fmt::format("1 2 1 1 {}\n{}", most_rules, rows)), "");
  EXPECT_THAT(refusal(fmt::format("1 2 1 1 {}\n{}", most_rules + 1, rows)),
              HasSubstr("limit of 10000 rules"));
  EXPECT_THAT(refusal("1 2 18446744073709551615"), HasSubstr("the file ends"));
  RuleSet set;
  EXPECT_THROW(read_rules("/dev/zero", set), RulesError);
}

class Dice {
 public:
  std::size_t below(std::size_t limit) { return engine_() % limit; }

 private:
  std::minstd_rand engine_{static_cast<unsigned>(1 + GTEST_FLAG_GET(random_seed))};
};

std::string mutated(std::string text, Dice& dice) {
  constexpr auto tokens = std::to_array<std::string_view>({"0",
                                                           "1",
                                                           "7",
                                                           "0x",
                                                           "18446744073709551615",
                                                           "99999999999999999999",
                                                           "-",
                                                           " ",
                                                           "\n",
                                                           "\r",
                                                           "#",
                                                           "/*",
                                                           "\"",
                                                           "\\",
                                                           ",",
                                                           "{",
                                                           "}",
                                                           "[",
                                                           "]",
                                                           "=",
                                                           "<",
                                                           "any",
                                                           "inf",
                                                           "\xFF",
                                                           "rule-file-version-",
                                                           "mpi_"});
  for (std::size_t edits = 1 + dice.below(3); edits > 0 && !text.empty(); --edits) {
    const std::size_t at = dice.below(text.size());
    switch (dice.below(8)) {
      case 0: text.resize(at); break;
      case 1: text.insert(at, text.substr(dice.below(text.size()), dice.below(60))); break;
      case 2: text.erase(at, dice.below(30)); break;
      case 3: text[at] = static_cast<char>(dice.below(256)); break;
      default: text.replace(at, dice.below(3), tokens[dice.below(tokens.size())]);
    }
  }
  return text;
}

// --gtest_random_seed draws other files.
TEST(RuleFiles, ThatAreMutatedAreUsableOrRefusedWithALine) {
  Dice dice;
  const Layout layout = regular(2, 1, 3);
  int usable = 0;
  constexpr int files = 12'000;
  for (int file = 0; file < files; ++file) {
    const std::string text = mutated(std::string(every_format[file % every_format.size()]), dice);
    if (const std::string message = refusal(text); !message.empty()) {
      ASSERT_TRUE(message.starts_with("file:") && std::isdigit(message[5]) &&
                  message.find('\n') == std::string::npos)
          << message;
      continue;
    }
    ++usable;
    const Policy policy = policy_of(text);
    audit(*policy.rules);
    for (const Rule& rule : *policy.rules) {
      const Choice choice = choose(policy, {}, layout, {rule.collective, dice.below(5000)});
      ASSERT_TRUE(choice.algorithm == nullptr || choice.algorithm->collective == rule.collective)
          << text;
    }
  }
  EXPECT_GT(usable, files / 20);
  EXPECT_LT(usable, files * 9 / 10);
}

// Open MPI's own way: scan until a key is larger. Returns -1 if the first is.
int scan_keys(const std::vector<std::size_t>& keys, std::size_t value) {
  return static_cast<int>(
             std::ranges::find_if(keys, [value](std::size_t key) { return key > value; }) -
             keys.begin()) -
         1;
}

TEST(RuleFiles, OfOpenMpiWithKeysInAnyOrderFollowItsScans) {
  Dice dice;
  for (int file = 0; file < 300; ++file) {
    std::vector<std::size_t> blocks(1 + dice.below(4));
    std::vector<std::vector<std::size_t>> sizes;
    std::string text = fmt::format("1 2 {}", blocks.size());
    for (std::size_t& ranks : blocks) {
      text += fmt::format(" {} 3", ranks = dice.below(8));
      for (std::size_t& size : sizes.emplace_back(3))
        text += fmt::format("\n{} 3 0 0", size = dice.below(8));
    }
    const RuleSet set = read(text);
    for (Rank ranks = 1; ranks < 9; ++ranks) {
      for (std::size_t bytes = 0; bytes < 9; ++bytes) {
        const int block = std::max(0, scan_keys(blocks, ranks));
        const int row = scan_keys(sizes[block], bytes);
        const Rule* rule =
            find_rule(set.rules, regular(1, 1, ranks), {Collective::allreduce, bytes});
        ASSERT_EQ(rule != nullptr ? rule->source : "",
                  row < 0 ? "" : fmt::format("file:{}", 2 + 3 * block + row))
            << text;
      }
    }
  }
}

}  // namespace
}  // namespace ucg::test
