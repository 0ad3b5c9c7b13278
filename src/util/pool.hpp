// Objects that never move, and are used again, so that a warm call allocates nothing.
#pragma once

#include <deque>
#include <vector>

namespace ucg {

template <typename Item>
class Pool {
 public:
  Item& take() {
    if (spare_.empty()) {
      if (spare_.capacity() == all_.size()) spare_.reserve(2 * all_.size() + 1);
      return all_.emplace_back();
    }
    Item& item = *spare_.back();
    spare_.pop_back();
    return item;
  }
  // Allocates nothing.
  void give_back(Item& item) {
    item = {};
    spare_.push_back(&item);
  }

  // The spare ones too, which are as new.
  std::deque<Item>& all() { return all_; }

 private:
  std::deque<Item> all_;
  std::vector<Item*> spare_;
};

}  // namespace ucg
