// Files that several jobs write, and cells that pass through a spreadsheet.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <set>
#include <thread>

#include "tools/csv.hpp"
#include "util/files.hpp"

namespace ucg::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Contents = std::map<std::string, std::string>;

class Results : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder); }
  void TearDown() override { fs::remove_all(folder); }

  Contents contents() const {
    Contents all;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
      std::ifstream(entry.path()) >> all[entry.path().filename()];
    return all;
  }

  const fs::path folder = fmt::format("{}/ucg-results-{}", testing::TempDir(), getpid());
  const fs::path file = folder / "out";
};

TEST_F(Results, OfARerunTakeTheNameAndItsPermissionsAndLoseNoEarlierOnes) {
  ResultFile(file).write("a");
  permissions(file, fs::perms::owner_all);
  for (const char* text : {"b", "c"}) EXPECT_EQ(ResultFile(file).write(text), "");
  EXPECT_EQ(contents(), (Contents{{"out", "c"}, {"out.old", "b"}, {"out.old.1", "a"}}));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
}

TEST_F(Results, OfJobsThatEndAtOnceAllSurvive) {
  constexpr int jobs = 12;
  std::vector<std::jthread> threads;
  threads.reserve(jobs);
  for (int job = 0; job < jobs; ++job)
    threads.emplace_back([this, job] { ResultFile(file).write(std::to_string(job)); });
  threads.clear();
  std::set<std::string> texts;
  for (const auto& [name, text] : contents()) texts.insert(text);
  EXPECT_EQ(texts.size(), jobs);
  EXPECT_EQ(contents().size(), jobs);
}

TEST_F(Results, ThatAreSavedOftenMoveOnceWhenAnotherJobTakesTheName) {
  ResultFile first(file);
  ResultFile second(file);
  for (const char* text : {"a1", "a2"}) EXPECT_EQ(first.write(text), "");
  second.write("b1");
  EXPECT_THAT(first.write("a3"), HasSubstr("out is another job's"));
  EXPECT_EQ(second.write("b2"), "");
  EXPECT_EQ(first.write("a4"), "");
  std::multiset<std::string> texts;
  for (const auto& [name, text] : contents()) texts.insert(text);
  EXPECT_EQ(texts, (std::multiset<std::string>{"a2", "a4", "b2"}));
  EXPECT_EQ(contents().at("out"), "b2");
}

TEST_F(Results, OfASpawnedJobMoveNothing) {
  for (const char* text : {"a", "b"}) ResultFile(file, ResultFile::Others::leave).write(text);
  EXPECT_EQ(contents(), (Contents{{"out", "a"}, {"out.1", "b"}}));
}

TEST(Cells, AreNeverFormulas) {
  EXPECT_EQ(tools::csv_cell("ring"), "ring");
  EXPECT_EQ(tools::csv_cell("=SUM(1,\"2\")"), R"csv("'=SUM(1,""2"")")csv");
  EXPECT_EQ(tools::csv_cell("\t=1\n"), R"(\x09=1\x0a)");
  for (const char* text : {"+1", "-1", "@a", "=a"}) {
    const std::string cell = tools::csv_cell(text);
    EXPECT_EQ(cell.front(), '\'');
    EXPECT_EQ(tools::text_in(cell), text);
  }
}

TEST(Cells, HoldNumbersOfAnyLocaleUnlessTheyAreAmbiguous) {
  for (const char* cell :
       {"1234.5", "1234,5", "1,234.50", "1.234,5", "1 234,5", "1'234.5", "1,2345E+03", "123450 %"})
    EXPECT_EQ(tools::number_in(cell, std::nullopt), 1234.5) << cell;
  EXPECT_EQ(tools::number_in("1,250", ','), 1.25);
  EXPECT_EQ(tools::number_in("1,250", '.'), 1250);
  EXPECT_EQ(tools::number_in("1.048.576", std::nullopt), 1 << 20U);
  for (const char* cell : {"1,250", "", "1 2", "1,2,3", "soon"})
    EXPECT_THROW(tools::number_in(cell, std::nullopt), std::invalid_argument) << cell;
}

}  // namespace
}  // namespace ucg::test
