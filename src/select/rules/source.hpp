// A rules file as text, and what the readers of all formats share.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "select/rules/rules.hpp"
#include "util/printable.hpp"
#include "util/text.hpp"

namespace ucg {

inline constexpr std::size_t most_file_bytes = 4 << 20U;
inline constexpr int most_depth = 32;

// Its message is "file:line: cause".
struct RulesError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct RuleSet {
  std::vector<Rule> rules;
  MockupLimits limits;
  Calibration calibration{};
  std::vector<std::string> formats;   // of the files read
  std::vector<std::string> notes;     // on parts that UCG has no use for
  std::vector<std::string> warnings;  // on likely mistakes
};

struct Word {
  std::string_view text;
  unsigned line;
};

class Source {
 public:
  // Drops a byte order mark, ends each line with LF, and puts letters in lower case.
  Source(std::string_view name, std::string_view bytes, std::size_t limit = most_file_bytes);
  static Source read(const std::string& path, std::size_t limit = most_file_bytes);

  const std::string& text() const { return text_; }
  // The words of each line that has any, less `#` comments.
  std::vector<std::vector<Word>> lines() const;

  std::string place(unsigned line) const { return name_ + ':' + std::to_string(line); }
  [[noreturn]] void fail(unsigned line, std::string_view cause) const;
  // `what` completes "expected ...".
  std::uint64_t number(Word word, std::string_view what, int base = 10) const;
  void add(RuleSet& set, Rule rule, unsigned line) const;

 private:
  std::string name_, text_;
};

}  // namespace ucg
