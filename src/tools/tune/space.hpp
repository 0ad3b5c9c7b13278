// The points at which a collective is tuned.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "algorithms/collective.hpp"
#include "topo/layout.hpp"

namespace ucg::tune {

struct Shape {
  std::uint32_t nodes = 1, ranks_per_node = 1;

  Rank ranks() const { return nodes * ranks_per_node; }
  auto operator<=>(const Shape&) const = default;
};

struct Point {
  Shape shape;
  std::uint64_t bytes = 0;  // of the vector, or of one rank's block

  auto operator<=>(const Point&) const = default;
};

inline constexpr std::uint64_t element_bytes = sizeof(double);

// The powers of two from `least`, the numbers halfway between them, and `most`.
std::vector<std::uint64_t> ladder(std::uint64_t least, std::uint64_t most);

// Every shape at every size, or only some such points. Both ascend.
struct Space {
  // With `in_blocks`, only the shapes that fill one node before they use another.
  Space(Collective collective, Shape allocation, std::uint64_t max_size, bool in_blocks = false);

  explicit Space(std::vector<Point> only);

  std::vector<Point> points() const;

  std::vector<Shape> shapes;
  std::vector<std::uint64_t> sizes;

 private:
  std::vector<Point> only_;
};

}  // namespace ucg::tune
