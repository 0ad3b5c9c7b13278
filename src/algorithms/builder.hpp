// Turns an algorithm, written as straight-line code for one rank, into that rank's schedule.
#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/registry.hpp"
#include "algorithms/schedule.hpp"
#include "algorithms/subgroup.hpp"

namespace ucg {

// A reduction under way. It starts in the input and its first fold moves it home, so the input is
// never copied first.
struct Partial {
  Range value, home;

  Partial share(std::uint32_t part, std::uint32_t parts, std::uint32_t grain = 1) const {
    return {value.share(part, parts, grain), home.share(part, parts, grain)};
  }
  Partial block(std::uint32_t offset) const { return {value.block(offset), home.block(offset)}; }
};

// Steps take effect in the order of the calls, and a send does not hold up what follows it. A new
// round begins at a send that follows any other step, and where a peer would appear twice. Steps
// on no blocks, and copies onto themselves, are dropped.
class Builder : public RankView {
 public:
  Builder(Collective collective, const ScheduleSpec& spec);

  Collective collective() const { return collective_; }
  const Parameters& parameters() const { return parameters_; }
  const Degrees& degrees() const { return parameters_.degrees; }
  bool in_place() const { return in_place_; }
  // Whether a block of scratch can stand only for the block of one rank.
  bool lengths_by_rank() const { return lengths_by_rank_; }

  // Cuts the vector of a Geometry::split collective. Call it before asking for any range.
  void cut_into(std::uint32_t blocks) { blocks_ = blocks; }

  // In place, one of these is all or part of the other.
  Range input() const;
  Range output() const;
  // New blocks, as long as block `like` and those after it, wrapping round. Unused ones are free.
  Range scratch(std::uint32_t count, std::uint32_t like = 0);
  Range scratch_like(Range range) { return scratch(range.count, range.first); }
  // The input on its way to the output, or to scratch on a rank that has no output.
  Partial partial();

  void send(Rank peer, Range source);
  void receive(Rank peer, Range target);
  void fold_after(Rank peer, Partial& sum);
  void fold_before(Rank peer, Partial& sum);
  // On the side where rank order puts the peer.
  void fold(Rank peer, Partial& sum);
  void reduce(Range target, Range left, Range right);
  void copy(Range target, Range source);
  void clear(Range target) { add({.action = Action::clear, .target = target}); }
  void add(Step step);
  // Brings home a value that no fold has.
  void settle(Partial sum) { copy(sum.home, sum.value); }
  // Waits for the sends so far.
  void end_round();

  // Ends the round, but has the next begin at the same time, unless they share a peer. Neither may
  // need anything from the other.
  // It does nothing where the round is empty, or where end_round follows.
  void overlap_with_next();

  Schedule finish() &&;

 private:
  Range whole(Buffer buffer) const;

  Collective collective_;
  Parameters parameters_;
  bool in_place_;
  bool lengths_by_rank_;
  std::uint32_t blocks_ = 1;
  std::uint32_t next_scratch_ = 0;
  std::vector<Step> steps_;
  std::vector<std::uint32_t> round_ends_, overlaps_;
};

}  // namespace ucg
