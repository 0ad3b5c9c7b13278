// One call of any collective on made-up data, with the result that a plain loop gives.
#pragma once

#include <ucg/ucg.h>

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

namespace ucg::test {

// The same on all ranks.
struct Shape {
  ucg_collective_t collective;
  std::uint32_t size;
  std::uint32_t root = 0;
  std::size_t count = 1;  // varying counts lie between 0 and twice this
  bool in_place = false;
  bool ordered = false;  // a user's op that is not commutative, instead of the sum
};

class Trial {
 public:
  Trial(const Shape& shape, std::uint32_t rank);
  Trial(const Trial&) = delete;

  const ucg_collective_params_t& params() const { return params_; }
  // Whether the result is right, and all else in both buffers is as it was.
  bool right() const;

 private:
  using Value = std::uint64_t;

  std::size_t count(std::uint32_t from, std::uint32_t to) const;
  Value reduced(std::uint32_t ranks, std::uint32_t block, std::size_t index) const;
  void lay_out_input();
  void lay_out_reduction();
  void lay_out_result();
  void move_input_in_place();

  Shape shape_;
  std::uint32_t rank_;
  std::pmr::vector<Value> input_, original_input_, output_, expected_;
  std::vector<std::size_t> send_counts_, receive_counts_;
  std::vector<std::ptrdiff_t> send_at_, receive_at_;
  ucg_collective_params_t params_{};
};

}  // namespace ucg::test
