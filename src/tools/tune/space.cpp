#include "tools/tune/space.hpp"

#include <algorithm>

namespace ucg::tune {

std::vector<std::uint64_t> ladder(std::uint64_t least, std::uint64_t most) {
  std::vector<std::uint64_t> steps;
  for (std::uint64_t power = least; power < most; power *= 2) {
    steps.push_back(power);
    if (power > least && power + power / 2 < most) steps.push_back(power + power / 2);
  }
  steps.push_back(most);
  return steps;
}

Space::Space(Collective collective, Shape allocation, std::uint64_t max_size, bool in_blocks) {
  for (const std::uint64_t nodes : ladder(1, allocation.nodes)) {
    for (const std::uint64_t ranks_per_node : ladder(1, allocation.ranks_per_node)) {
      const Shape shape{static_cast<std::uint32_t>(nodes),
                        static_cast<std::uint32_t>(ranks_per_node)};
      const bool is_block = nodes == 1 || ranks_per_node == allocation.ranks_per_node;
      if (shape.ranks() > 1 && (is_block || !in_blocks)) shapes.push_back(shape);
    }
  }
  if (traits_of(collective).geometry == Geometry::none)
    sizes = {0};
  else
    sizes =
        ladder(element_bytes, std::max(element_bytes, max_size / element_bytes * element_bytes));
}

Space::Space(std::vector<Point> only) : only_(std::move(only)) {
  const auto put_in_order = [](auto& list) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
  };
  put_in_order(only_);
  for (const auto [shape, bytes] : only_) {
    shapes.push_back(shape);
    sizes.push_back(bytes);
  }
  put_in_order(shapes);
  put_in_order(sizes);
}

std::vector<Point> Space::points() const {
  if (!only_.empty()) return only_;
  std::vector<Point> all;
  for (const Shape shape : shapes)
    for (const std::uint64_t bytes : sizes) all.push_back({shape, bytes});
  return all;
}

}  // namespace ucg::tune
