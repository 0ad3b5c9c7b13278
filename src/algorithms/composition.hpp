// Mock-ups: a collective made of others. Their schedules are spliced into one, so that a mock-up is
// proved and run like any other algorithm.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "algorithms/builder.hpp"

namespace ucg {

// Of the bytes of a call on p ranks.
enum class Portion : std::uint8_t { none, one_pth, all, all_and_one_pth, p_times };

std::uint64_t bytes_of(Portion portion, std::uint64_t call_bytes, Rank ranks);

struct Stage {
  Collective collective = Collective::barrier;  // which stands for no stage
  Portion size = Portion::none;                 // as in its Call
};

// What PGMPITuneLib charges a mock-up against its two memory limits.
struct Charge {
  Portion message_bytes;
  std::uint32_t ints_per_rank;
};

class Composer;

struct Composition {
  std::span<const Stage> stages() const {
    return std::span(slots).first(slots.back().collective == Collective::barrier ? 1 : most_stages);
  }

  std::array<Stage, most_stages> slots;  // no collective twice
  Charge charge;
  void (*build)(Builder& builder, Composer& stages);
};

// Null unless the algorithm is a mock-up.
const Composition* composition_of(const Algorithm& algorithm);

// Who gets which blocks of a vector, in a stage that has a block for each rank.
enum class Shares : std::uint8_t { even, root_has_all };

// Runs a mock-up's stages on its builder, each with the algorithm that Parameters::stages names.
class Composer {
 public:
  // Cuts the vector, if there is one, as finely as any stage needs.
  Composer(Builder& builder, const Composition& composition);

  Collective collective(std::size_t stage) const { return composition_.slots.at(stage).collective; }
  Range own_share(Range vector, Shares shares = Shares::even) const;
  // The stage is in place if its ranges say so. It has the mock-up's root, or else rank 0.
  void run(Collective collective, Range input, Range output, Shares shares = Shares::even);

 private:
  Schedule schedule_of(Collective collective, bool in_place) const;

  Builder& builder_;
  const Composition& composition_;
};

}  // namespace ucg
