#include "select/rules/json_tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

namespace ucg {
namespace {

using Json = nlohmann::json;
using Event = Json::parse_event_t;
using Kind = JsonNode::Kind;

// Follows the parser's events.
class TreeBuilder {
 public:
  explicit TreeBuilder(const Source& source)
      : source_(source), stream_(strict_json(source.text())), open_{{&source, 1}} {}

  JsonNode build() && {
    try {
      std::ignore = Json::parse(stream_, [this](int depth, Event event, Json& value) {
        if (depth > most_depth)
          source_.fail(line(), fmt::format("it nests deeper than the limit of {}", most_depth));
        take(event, value);
        return true;
      });
    } catch (const Json::exception& error) {
      const std::string_view what = error.what();
      const std::size_t cause = what.find(": ");
      source_.fail(line(), fmt::format("this is not JSON: {:.200}",
                                       what.substr(cause == std::string::npos ? 0 : cause + 2)));
    }
    return std::move(open_.front().children.front());
  }

 private:
  void take(Event event, const Json& value) {
    if (event == Event::key) {
      key_ = value;
      key_line_ = line();
      return;
    }
    if (event != Event::object_end && event != Event::array_end) {
      const bool is_member = open_.back().kind == Kind::object;
      open_.push_back(
          {&source_, is_member ? key_line_ : line(), is_member ? key_ : open_.back().key});
      if (event != Event::value) {
        open_.back().kind = event == Event::object_start ? Kind::object : Kind::array;
        return;
      }
      open_.back().scalar = value.is_string() ? value.get<std::string>() : value.dump();
    }
    JsonNode closed = std::move(open_.back());
    open_.pop_back();
    std::set<std::string_view> keys;
    for (const JsonNode& child : closed.children)
      if (event == Event::object_end && !keys.insert(child.key).second)
        child.fail(in_quotes(child.key) + " appears twice in one object");
    open_.back().children.push_back(std::move(closed));
  }

  // Of the last character read.
  unsigned line() {
    const auto read =
        static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < read; ++counted_) line_ += source_.text()[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  const Source& source_;
  std::istringstream stream_;
  std::vector<JsonNode> open_;  // the first holds the document
  std::string key_;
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

JsonNode parse_json(const Source& source) { return TreeBuilder(source).build(); }

const std::vector<JsonNode>& JsonNode::members() const {
  if (kind != Kind::object) fail(subject(*this) + " needs an object here, in { }");
  return children;
}

const std::vector<JsonNode>& JsonNode::elements() const {
  if (kind != Kind::array) fail(subject(*this) + " needs a list here, in [ ]");
  return children;
}

const std::string& JsonNode::text() const {
  if (kind != Kind::scalar) fail(subject(*this) + " needs one value here");
  return scalar;
}

std::uint64_t JsonNode::number() const { return source->number({text(), line}, subject(*this)); }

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
