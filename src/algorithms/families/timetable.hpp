// A pipelined Bcast, stated as the round in which each block moves. Played backwards, it is a
// Reduce.
#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/families/phases.hpp"

namespace ucg {

// One rank's end of a message. Both ends name the same round, and a block arrives once.
struct Move {
  std::uint32_t round;
  bool receives;
  Rank peer;
  std::uint32_t block;
};

using Timetable = std::vector<Move>;

void bcast_by(Builder& builder, Timetable moves, Range data);
void reduce_by(Builder& builder, Timetable moves, Partial sum);

// A call in passes of equal blocks.
struct PipelineShape {
  std::uint32_t blocks;
  Fixed block_bytes;
  Fixed passes;
};

// The forecast with the best number of blocks, an even one. `cost_of` takes a PipelineShape.
template <class CostOfShape>
Forecast best_blocks(const CostModel& model, bool folds, CostOfShape cost_of) {
  constexpr std::uint32_t most_blocks = 64;
  Forecast best;
  Fixed least;
  for (std::uint32_t blocks = 2; blocks <= most_blocks; blocks *= 2) {
    const std::uint64_t segment = std::min(model.segment_among(blocks), model.pipeline_segment);
    const Fixed passes = std::max<Fixed>(1, model.bytes / (blocks * segment));
    const Cost cost = cost_of(PipelineShape{blocks, model.part(passes * blocks), passes});
    if (const Fixed time = model.nanoseconds(cost); blocks == 2 || time < least) {
      least = time;
      best = {.cost = cost,
              .segment = segment,
              .blocks = blocks,
              .memory = folds ? (blocks + 4) * model.block(blocks, segment) : 0};
    }
  }
  return best;
}

}  // namespace ucg
