#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <string>

#include "algorithms/registry.hpp"

namespace ucg {
namespace {

TEST(Registry, NumbersHucxsNineteenFromOne) {
  std::map<Collective, unsigned> numbered_of{
      {Collective::bcast, 4}, {Collective::allreduce, 8}, {Collective::barrier, 7}};
  for (const Collective collective : all_collectives) {
    const unsigned numbered = numbered_of[collective];
    unsigned position = 0;
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      ++position;
      EXPECT_EQ(algorithm.id, position <= numbered ? position : 0);
      EXPECT_EQ(find_algorithm(collective, algorithm.name), &algorithm) << "a name is used twice";
    }
    EXPECT_GE(position, numbered);
  }
}

TEST(Registry, HasAnAlgorithmForEveryCall) {
  for (const Collective collective : all_collectives)
    EXPECT_TRUE(std::ranges::any_of(algorithms_of(collective), [&](const Algorithm& algorithm) {
      return algorithm.needs == needs::nothing &&
             (algorithm.order == Order::fixed || !traits_of(collective).reduces);
    })) << traits_of(collective).name;
}

// The words of a line, in lower case.
std::vector<std::string> words_of(std::string line) {
  for (char& letter : line)
    letter = std::isalnum(letter) || letter == '_' ? static_cast<char>(std::tolower(letter)) : ' ';
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

using Rows = std::set<std::tuple<std::string, std::string, unsigned>>;

// Each row "| `name` | id | ..." under a heading that names collectives.
Rows documented_rows() {
  Rows rows;
  std::vector<std::string> heading;
  std::ifstream manual(ALGORITHMS_MANUAL);
  for (std::string line; std::getline(manual, line);) {
    if (line.starts_with('#')) heading = words_of(line);
    if (!line.starts_with("| `")) continue;
    const std::size_t second_bar = line.find('|', 1);
    const std::string name = words_of(line).at(0);
    const int id =
        std::isdigit(line.at(second_bar + 2)) ? std::stoi(line.substr(second_bar + 2)) : 0;
    // A mock-up's name says what it is for.
    if (const std::size_t as = name.find("_as_"); as != std::string::npos)
      heading = {name.starts_with("reducescatterblock") ? "reduce_scatter_block"
                                                        : name.substr(0, as)};
    for (const std::string& collective : heading)
      if (find_collective(collective)) rows.emplace(collective, name, id);
  }
  return rows;
}

TEST(Registry, IsWhatTheManualLists) {
  Rows rows;
  for (const Collective collective : all_collectives)
    for (const Algorithm& algorithm : algorithms_of(collective))
      rows.emplace(traits_of(collective).name, algorithm.name, algorithm.id);
  EXPECT_EQ(documented_rows(), rows);
}

}  // namespace
}  // namespace ucg
