#include "builtin/compressed_steps.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace ucg {
namespace {

// In items, which may be loops themselves.
constexpr std::size_t longest_body = 64;

// A send may wait for its receiver, which may wait for the receives of this round. So those must be
// under way with the sends, and only what comes after them can wait until the sends have ended.
std::uint32_t first_optional_boundary(std::span<const PlanStep> steps, const Round& round) {
  if (round.first == round.first_other) return round.first;
  std::uint32_t first = round.end;
  while (is_local(steps[first - 1].action)) --first;
  return first;
}

}  // namespace

auto CompressedSteps::Forerunners::of(const Step& step) -> Fields& {
  const auto number = [](auto value) { return static_cast<std::size_t>(value); };
  const std::size_t buffers =
      (number(step.target.buffer) * buffer_count) + number(step.left.buffer);
  return fields_[(buffers * action_count) + number(step.action)];
}

// Differences wrap around.
void CompressedSteps::Forerunners::subtract_from(Step& step) {
  Fields& last = of(step);
  step.peer -= std::exchange(last.peer, step.peer);
  step.target.first -= std::exchange(last.target, step.target.first);
  step.left.first -= std::exchange(last.left, step.left.first);
  step.right.first -= std::exchange(last.right, step.right.first);
}

void CompressedSteps::Forerunners::add_to(Step& step) {
  Fields& last = of(step);
  step.peer = last.peer += step.peer;
  step.target.first = last.target += step.target.first;
  step.left.first = last.left += step.left.first;
  step.right.first = last.right += step.right.first;
}

CompressedSteps::CompressedSteps(std::span<const PlanStep> steps, std::span<const Round> rounds) {
  Forerunners forerunners;
  for (const Round& round : rounds) {
    const std::uint32_t first_optional = first_optional_boundary(steps, round);
    for (std::uint32_t index = round.first; index < round.end; ++index) {
      Entry entry{steps[index], index >= first_optional ? Boundary::optional : Boundary::none};
      if (index == round.first) entry.boundary = Boundary::round;
      forerunners.subtract_from(entry.step);
      items_.push_back({.entry = entry});
      while (fold_tail()) {
      }
    }
  }
  items_.shrink_to_fit();
}

// Returns true if the last items repeat the loop or the items before them, and are now part of it.
bool CompressedSteps::fold_tail() {
  for (std::size_t length = 1; length <= longest_body && length < items_.size(); ++length) {
    const auto tail = items_.end() - static_cast<std::ptrdiff_t>(length);
    Item& before = tail[-1];
    if (before.body.size() == length && std::equal(tail, items_.end(), before.body.begin())) {
      ++before.repeats;
      items_.erase(tail, items_.end());
      return true;
    }
    if (2 * length > items_.size() || before != items_.back()) continue;
    const auto first = tail - static_cast<std::ptrdiff_t>(length);
    if (!std::equal(tail, items_.end(), first)) continue;
    *first = {.repeats = 2, .body = {std::move_iterator(tail), std::move_iterator(items_.end())}};
    items_.erase(first + 1, items_.end());
    return true;
  }
  return false;
}

void CompressedSteps::Reader::rewind(const CompressedSteps& steps) {
  loops_.assign({{steps.items_, 1}});
  forerunners_ = {};
  advance();
}

void CompressedSteps::Reader::advance() {
  while (!loops_.empty()) {
    Loop& loop = loops_.back();
    if (loop.next == loop.body.size()) {
      loop.next = 0;
      if (--loop.repeats == 0) {
        loops_.pop_back();
        continue;
      }
    }
    const Item& item = loop.body[loop.next++];
    if (item.body.empty()) {
      current_ = item.entry;
      forerunners_.add_to(current_.step);
      return;
    }
    loops_.push_back({item.body, item.repeats});
  }
}

}  // namespace ucg
