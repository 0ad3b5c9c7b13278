// The steps of a long schedule, kept as nested loops.
//
// In a large job, some algorithms have a step for each rank or block. Such steps differ from their
// forerunners in a regular way, so each is kept as that difference, and repetitions become loops.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "builtin/plan_step.hpp"

namespace ucg {

class CompressedSteps {
  struct Item;

 public:
  enum class Boundary : std::uint8_t {
    none,
    optional,  // the round may as well end before this step, and a new one go on with it
    round,     // the step begins one
  };

  struct Entry {
    bool operator==(const Entry&) const = default;

    PlanStep step;
    Boundary boundary = Boundary::none;
  };

 private:
  // Of the latest step of each kind, the fields that are kept as differences.
  class Forerunners {
   public:
    void subtract_from(Step& step);
    void add_to(Step& step);

   private:
    struct Fields {
      std::uint32_t peer, target, left, right;
    };
    Fields& of(const Step& step);

    std::array<Fields, action_count * buffer_count * buffer_count> fields_{};
  };

 public:
  // The steps must have no links.
  CompressedSteps(std::span<const PlanStep> steps, std::span<const Round> rounds);

  // Allocates only while it reads a schedule for the first time.
  class Reader {
   public:
    void rewind(const CompressedSteps& steps);
    // Null at the end.
    const Entry* current() const { return loops_.empty() ? nullptr : &current_; }
    void advance();

   private:
    struct Loop {
      std::span<const Item> body;
      std::uint32_t repeats;
      std::uint32_t next = 0;
    };

    std::vector<Loop> loops_;  // outermost first
    Forerunners forerunners_;
    Entry current_;
  };

 private:
  // A step, or a loop if it has a body.
  struct Item {
    bool operator==(const Item&) const = default;

    std::uint32_t repeats = 1;
    Entry entry;
    std::vector<Item> body;
  };

  bool fold_tail();

  std::vector<Item> items_;
};

}  // namespace ucg
