// Checks one schedule against the rules of schedule.hpp and collective.hpp. It shares no code with
// the builder, and marks blocks one by one where the builder compares intervals.
#include <algorithm>
#include <string>

#include "algorithms/composition.hpp"
#include "algorithms/verifier/proof.hpp"

namespace ucg::verifier {
namespace {

using enum Fault::Kind;

// For each block, the last round that marked it.
using Marks = std::vector<std::uint32_t>;

class Form {
 public:
  Form(const Proof& proof, Rank rank)
      : proof_(proof),
        rank_(rank),
        schedule_(proof.schedules[rank]),
        buffers_(proof.buffers[rank]),
        sent_(buffers_.size()),
        used_(buffers_.size()) {}

  void check() {
    const bool split = geometry() == Geometry::split;
    require(schedule_.blocks == (split ? proof_.schedules[0].blocks : 1) && schedule_.blocks > 0,
            malformed, "the number of blocks is not everyone's");
    const bool countless = geometry() == Geometry::none || geometry() == Geometry::private_counts;
    require(!countless || proof_.algorithm.relays || schedule_.scratch_blocks == 0, malformed,
            "scratch has no length here");
    require(!countless || !proof_.algorithm.segmentable, not_segmentable, "no length is shared");
    for (const Round& round : schedule_.rounds) check(round);
    require(step_ == schedule_.steps.size(), malformed, "it is in no round");
  }

 private:
  Geometry geometry() const { return proof_.traits().geometry; }

  void require(bool holds, Fault::Kind kind, const char* otherwise) const {
    if (!holds) throw Fault{kind, rank_, "step " + std::to_string(step_) + ": " + otherwise};
  }

  void check(const Round& round) {
    ++round_;
    require(round.first == step_ && round.first <= round.first_other &&
                round.first_other <= round.end && round.end <= schedule_.steps.size(),
            malformed, "its round is out of place");
    check_peers(round.first, round.first_other);
    check_peers(round.first_other, round.end);
    for (; step_ < round.end; ++step_) {
      const Step& step = schedule_.steps[step_];
      require((step.action == Action::send) == (step_ < round.first_other), malformed,
              "sends must come first in a round");
      check_continuation(step, round);
      if (geometry() == Geometry::none)
        check_signal(step);
      else if (step.action == Action::send)
        check_send(step);
      else
        check_write(step);
    }
  }

  void check_peers(std::uint32_t first, std::uint32_t end) {
    peers_.clear();
    for (const Step& step : std::span(schedule_.steps).subspan(first, end - first)) {
      if (is_local(step.action)) continue;
      require(step.peer < proof_.ranks() && step.peer != rank_, malformed,
              "a peer of this round is not another rank");
      peers_.push_back(step.peer);
    }
    std::ranges::sort(peers_);
    require(std::ranges::adjacent_find(peers_) == peers_.end(), malformed,
            "this round has two messages the same way with one peer");
  }

  void check_continuation(const Step& step, const Round& round) const {
    const Step* earlier = step_ > round.first ? &schedule_.steps[step_ - 1] : nullptr;
    require(step.continues_fold == (earlier != nullptr && earlier->is_continued) &&
                (!step.is_continued || (is_fold(step.action) && step_ + 1 < round.end)),
            malformed, "a fold of several operands is broken off");
    require(!step.continues_fold ||
                (proof_.trial.parameters.rounds_once && is_fold(step.action) &&
                 step.target == earlier->target && step.own_operand() == step.target),
            malformed, "it does not continue the fold before it");
  }

  void check_signal(const Step& step) const {
    require((step.action == Action::send || step.action == Action::receive) &&
                step.target.count == 0 && step.left.count == 0,
            malformed, "a barrier has no data");
  }

  void check_send(const Step& step) {
    check_range(step.left);
    mark(sent_, step.left);
  }

  void check_write(const Step& step) {
    const Action action = step.action;
    const bool merges = !proof_.traits().reduces && composition_of(proof_.algorithm) != nullptr;
    require(
        proof_.traits().reduces || merges || action == Action::receive || action == Action::copy,
        malformed, "there is no op to apply");
    require(merges || action != Action::clear, malformed, "zeros are neutral only to bitwise OR");
    check_range(step.target);
    require(buffers_.writable(step.target.buffer), read_only, "its target must not change");
    require(step.overwrites_send || !marked(sent_, step.target), unflagged_overwrite,
            "its target is being sent");
    require(step.overwrites_step || !marked(used_, step.target), unflagged_overwrite,
            "an earlier step uses its target");
    mark(used_, step.target);
    if (action == Action::fold_after || action == Action::copy || action == Action::reduce)
      check_operand(step.left, step.target);
    if (action == Action::fold_before || action == Action::reduce)
      check_operand(step.right, step.target);
  }

  void check_operand(Range operand, Range target) {
    check_range(operand);
    require(operand == target || operand.buffer != target.buffer || operand.end() <= target.first ||
                target.end() <= operand.first,
            malformed, "an operand partly overlaps its target");
    require(proof_.can_hold(rank_, target, rank_, operand), unequal_lengths,
            "an operand may not be as long as its target");
    mark(used_, operand);
  }

  void check_range(Range range) const {
    require(range.count > 0, malformed, "a range is empty");
    require(buffers_.holds(range), out_of_bounds, "a range lies outside its buffer");
    if (range.count == 1 || geometry() == Geometry::split || proof_.algorithm.relays) return;
    const bool gapped =
        geometry() == Geometry::private_counts ||
        (proof_.algorithm.collective == Collective::allgatherv && range.buffer == Buffer::output);
    require(!gapped, malformed, "a range holds blocks that are not adjacent");
    require(!proof_.algorithm.segmentable, not_segmentable, "a range holds several blocks");
  }

  std::span<std::uint32_t> marks_of(Marks& marks, Range range) const {
    return std::span(marks).subspan(buffers_.index_of(range), range.count);
  }
  void mark(Marks& marks, Range range) const { std::ranges::fill(marks_of(marks, range), round_); }
  bool marked(Marks& marks, Range range) const {
    return std::ranges::count(marks_of(marks, range), round_) > 0;
  }

  const Proof& proof_;
  Rank rank_;
  const Schedule& schedule_;
  const Buffers& buffers_;
  Marks sent_, used_;
  std::vector<Rank> peers_;
  std::uint32_t round_ = 0;
  std::uint32_t step_ = 0;
};

}  // namespace

void check_form(const Proof& proof, Rank rank) { Form(proof, rank).check(); }

}  // namespace ucg::verifier
