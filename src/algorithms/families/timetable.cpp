#include "algorithms/families/timetable.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace ucg {

void bcast_by(Builder& builder, Timetable moves, Range data) {
  std::ranges::sort(moves, {}, [](const Move& it) {
    return std::tuple(it.round, it.receives, it.block, it.peer);
  });
  for (std::uint32_t round = 0; const Move& move : moves) {
    if (std::exchange(round, move.round) != move.round) builder.end_round();
    move.receives ? builder.receive(move.peer, data.block(move.block))
                  : builder.send(move.peer, data.block(move.block));
  }
  builder.end_round();
}

void reduce_by(Builder& builder, Timetable moves, Partial sum) {
  std::ranges::sort(moves, {}, [](const Move& it) {
    return std::tuple(~it.round, !it.receives, it.block, it.peer);
  });
  std::vector<Partial> blocks(sum.home.count);
  for (std::uint32_t index = 0; index < blocks.size(); ++index) blocks[index] = sum.block(index);
  for (std::uint32_t round = 0; const Move& move : moves) {
    if (std::exchange(round, move.round) != move.round) builder.end_round();
    move.receives ? builder.send(move.peer, blocks[move.block].value)
                  : builder.fold(move.peer, blocks[move.block]);
  }
  if (builder.is_root())
    for (const Partial& block : blocks) builder.settle(block);
  builder.end_round();
}

}  // namespace ucg
