#include "select/rules/json_tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

namespace ucg {
namespace {

using Json = nlohmann::json;
using Kind = JsonNode::Kind;

// Follows the parser's events. Its form with a callback would search a list after each object.
class TreeBuilder final : public Json::json_sax_t {
 public:
  TreeBuilder(const Source& source, std::deque<std::string>& texts)
      : source_(source), texts_(texts), stream_(strict_json(source.text())), open_{{&source, 1}} {}

  JsonNode build() && {
    Json::sax_parse(stream_, this);
    return std::move(open_.front().children.front());
  }

  bool null() override { return add_scalar("null"); }
  bool boolean(bool value) override { return add_scalar(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) override { return add_scalar(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) override { return add_scalar(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override {
    // The parser has put in the decimal mark of the program's locale.
    std::string number = text;
    std::ranges::replace(number, ',', '.');
    return add_scalar(std::move(number));
  }
  bool string(std::string& text) override { return add_scalar(text); }
  bool binary(Json::binary_t& /*only in other formats*/) override { return false; }

  bool key(std::string& text) override {
    key_ = texts_.emplace_back(text);
    key_line_ = line();
    return true;
  }
  bool start_array(std::size_t /*unknown*/) override { return open(Kind::array); }
  bool end_array() override { return close(); }
  bool start_object(std::size_t /*unknown*/) override { return open(Kind::object); }
  bool end_object() override {
    std::set<std::string_view> keys;
    for (const JsonNode& child : open_.back().children)
      if (!keys.insert(child.key).second)
        child.fail(in_quotes(child.key) + " appears twice in one object");
    return close();
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr std::size_t longest = 200;
    const std::string_view what = error.what();
    const std::size_t cause = what.find(": ");
    source_.fail(line(),
                 "this is not JSON: " +
                     printable(what.substr(cause == std::string::npos ? 0 : cause + 2, longest)));
  }

 private:
  bool open(Kind kind) {
    if (open_.size() > most_depth + 1)
      source_.fail(line(), fmt::format("it nests deeper than the limit of {}", most_depth));
    const bool is_member = open_.back().kind == Kind::object;
    open_.push_back(
        {&source_, is_member ? key_line_ : line(), kind, is_member ? key_ : open_.back().key});
    return true;
  }

  bool close() {
    open_[open_.size() - 2].children.push_back(std::move(open_.back()));
    open_.pop_back();
    return true;
  }

  bool add_scalar(std::string text) {
    open(Kind::scalar);
    open_.back().scalar = texts_.emplace_back(std::move(text));
    return close();
  }

  // Of the last character read.
  unsigned line() {
    const auto read =
        static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < read; ++counted_) line_ += source_.text()[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  const Source& source_;
  std::deque<std::string>& texts_;
  std::istringstream stream_;
  std::vector<JsonNode> open_;  // the first holds the document
  std::string_view key_;
  std::size_t counted_ = 0;
  unsigned line_ = 1, key_line_ = 1;
};

std::string subject(const JsonNode& node) {
  return node.key.empty() ? "the file" : in_quotes(node.key);
}

// Where the string or the comment that starts at `at` ends; `at` if none starts there.
std::size_t end_of_quote(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with('#') || rest.starts_with("//"))
    return std::min(text.find('\n', at), text.size());
  if (rest.starts_with("/*")) return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  if (!rest.starts_with('"')) return at;
  for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

}  // namespace

std::string strict_json(std::string text) {
  char* last = nullptr;  // that means something
  for (std::size_t at = 0; at < text.size();) {
    char& letter = text[at];
    const std::size_t end = std::max(end_of_quote(text, at), at + 1);
    if (letter != '"' && end_of_quote(text, at) > at) {
      std::replace_if(&letter, &text[end], [](char each) { return each != '\n'; }, ' ');
    } else if (letter != ' ' && letter != '\t' && letter != '\n') {
      if ((letter == '}' || letter == ']') && last != nullptr && *last == ',') *last = ' ';
      last = &letter;
    }
    at = end;
  }
  return text;
}

JsonTree::JsonTree(const Source& source) : root_(TreeBuilder(source, texts_).build()) {}

const std::vector<JsonNode>& JsonNode::members() const {
  if (kind != Kind::object) fail(subject(*this) + " needs an object here, in { }");
  return children;
}

const std::vector<JsonNode>& JsonNode::elements() const {
  if (kind != Kind::array) fail(subject(*this) + " needs a list here, in [ ]");
  return children;
}

std::string_view JsonNode::text() const {
  if (kind != Kind::scalar) fail(subject(*this) + " needs one value here");
  return scalar;
}

std::uint64_t JsonNode::number() const {
  std::string_view digits = text();
  // As scripts write a whole number that they have computed.
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  return source->number({digits, line}, subject(*this));
}

const JsonNode* JsonNode::find(std::string_view name) const {
  const auto found = std::ranges::find(members(), name, &JsonNode::key);
  return found != children.end() ? &*found : nullptr;
}

const JsonNode& JsonNode::at(std::string_view name) const {
  const JsonNode* member = find(name);
  if (member == nullptr) fail(fmt::format("'{}' is missing", name));
  return *member;
}

void JsonNode::allow_only(const std::vector<std::string_view>& names) const {
  for (const JsonNode& member : members())
    if (std::ranges::find(names, member.key) == names.end())
      member.fail(
          fmt::format("unknown key {}: use {}", in_quotes(member.key), fmt::join(names, ", ")));
}

}  // namespace ucg
