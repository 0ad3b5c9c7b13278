// What the ranks of a job add up at its end. It is plain bytes of a fixed size, for an Allreduce.
#pragma once

#include <array>
#include <bitset>
#include <span>

#include "select/rules/rules.hpp"
#include "ucg/report/profile.hpp"

namespace ucg {

// Of more, those with the least time are dropped.
template <typename Item, std::size_t most>
class Longest {
 public:
  std::span<const Item> items() const { return std::span(items_).first(count_); }
  void assign(std::vector<Item> all) {
    std::ranges::stable_sort(all, std::greater(), &Item::time);
    count_ = std::min(all.size(), most);
    std::copy_n(all.begin(), count_, items_.begin());
  }

 private:
  std::size_t count_ = 0;
  std::array<Item, most> items_{};
};

struct Summary {
  struct LateRank {
    Seconds time() const { return seconds; }

    Rank rank;  // the launcher's
    Seconds seconds;
  };
  struct Bar {
    Seconds time() const { return stats.time; }

    CallKind kind;
    Stats stats;
  };

  void set_histogram(const std::map<CallKind, Stats>& histogram);
  // In the form of ucg_user_op_t.
  static void combine(const void* left, void* right, std::size_t count, void* unused);

  Rank ranks = 1;
  Seconds longest_run{0};
  Seconds in_collectives{0};  // summed over the ranks, like all below
  Longest<LateRank, 16> late;
  Longest<Bar, 256> bars;
  std::bitset<most_rules> used_rules;
};

}  // namespace ucg
