// A table of results on standard output. Text and CSV rows appear as soon as they are added.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ucg::tools {

enum class Format : std::uint8_t { table, csv, json };

// The first kind is a cell with no value.
using Cell = std::variant<std::monostate, std::string, std::uint64_t, double>;

struct Field {
  std::string_view name;
  Cell value;
  std::size_t width = 0;  // in a table; at least that of the name
  int decimals = 2;       // likewise
};
using Fields = std::vector<Field>;

class Sheet {
 public:
  // `facts` hold for all rows. CSV has no place for them.
  Sheet(Format format, Fields facts);

  // All rows have the same fields.
  void add(const Fields& row);
  void finish() const;

 private:
  Format format_;
  Fields facts_;
  std::vector<Fields> rows_;
};

}  // namespace ucg::tools
