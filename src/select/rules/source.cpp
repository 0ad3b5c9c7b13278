#include "select/rules/source.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <utility>

namespace ucg {

Source::Source(std::string_view name, std::string_view bytes, std::size_t limit)
    : name_(printable(name)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (bytes.size() > limit)
    fail(1, fmt::format("the file is larger than the limit of {} MiB", limit >> 20U));
  if (bytes.find('\0') != std::string_view::npos)
    fail(1, "the file holds NUL bytes; if it is UTF-16, save it as UTF-8");
  if (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
  char previous = 0;
  for (const char letter : bytes) {
    if (previous == '\xC2' && letter == '\xA0')  // a no-break space, from a web page
      text_.back() = ' ';
    else if (previous != '\r' || letter != '\n')
      text_ += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  text_ = in_lower_case(text_);
}

Source Source::read(const std::string& path, std::size_t limit) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 16384> piece; file && bytes.size() <= limit;)
    bytes.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  if (!file && !file.eof()) {
    const std::string cause = std::strerror(errno);
    throw RulesError(fmt::format("{}: cannot read it: {}", printable(path), cause));
  }
  return {path, bytes, limit};
}

std::vector<std::vector<Word>> Source::lines() const {
  constexpr std::string_view blanks = " \t\v\f";
  std::vector<std::vector<Word>> lines;
  std::string_view rest = text_;
  for (unsigned number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    line = line.substr(0, line.find('#'));
    std::vector<Word> words;
    for (std::size_t at = 0; (at = line.find_first_not_of(blanks, at)) != std::string_view::npos;) {
      words.push_back({line.substr(at, line.find_first_of(blanks, at) - at), number});
      at += words.back().text.size();
    }
    if (!words.empty()) lines.push_back(std::move(words));
  }
  return lines;
}

void Source::fail(unsigned line, std::string_view cause) const {
  throw RulesError(fmt::format("{}: {}", place(line), cause));
}

std::uint64_t Source::number(Word word, std::string_view what, int base) const {
  const std::string_view digits = word.text.substr(base == 16 ? 2 : 0);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error == std::errc::result_out_of_range)
    fail(word.line, fmt::format("{} is too large for {}", in_quotes(word.text), what));
  if (error != std::errc() || end != digits.end())
    fail(word.line, fmt::format("expected {}, a whole number, not {}", what, in_quotes(word.text)));
  return value;
}

void Source::add(RuleSet& set, Rule rule, unsigned line) const {
  if (set.rules.size() == most_rules)
    fail(line, fmt::format("there are more than the limit of {} rules", most_rules));
  rule.source = place(line);
  set.rules.push_back(std::move(rule));
}

}  // namespace ucg
