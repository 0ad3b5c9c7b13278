// JSON with its keys in order and its line numbers, so that messages can point into the file.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "select/rules/source.hpp"

namespace ucg {

// Its checks throw RulesError.
struct JsonNode {
  enum class Kind : std::uint8_t { scalar, object, array };

  [[noreturn]] void fail(std::string_view cause) const { source->fail(line, cause); }
  const std::vector<JsonNode>& members() const;
  const std::vector<JsonNode>& elements() const;
  std::string_view text() const;
  std::uint64_t number() const;

  const JsonNode* find(std::string_view name) const;
  const JsonNode& at(std::string_view name) const;
  // So that a misspelt key is not ignored.
  void allow_only(const std::vector<std::string_view>& names) const;

  const Source* source;
  unsigned line;
  Kind kind = Kind::scalar;
  std::string_view key;     // an array's elements have the array's
  std::string_view scalar;  // without quotes
  std::vector<JsonNode> children;
};

// Its time and memory are linear in the size of the source, which must outlast it.
class JsonTree {
 public:
  explicit JsonTree(const Source& source);
  JsonTree(const JsonTree&) = delete;
  JsonTree& operator=(const JsonTree&) = delete;

  const JsonNode& root() const { return root_; }

 private:
  std::deque<std::string> texts_;  // of all keys and scalars
  JsonNode root_;
};

// The text with blanks for comments (#, // and /* */) and for trailing commas, as the MPI
// libraries' own parsers allow those.
std::string strict_json(std::string text);

}  // namespace ucg
