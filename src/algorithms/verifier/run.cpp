// Runs all ranks' schedules under the weakest rules that an executor may follow: a send ends only
// when its peer has accepted it, and a rank accepts its messages one by one in the order of its
// steps. No rank can be slowed by another's progress, so one order of events speaks for all. An
// executor that skips a message of no bytes at both ends only removes a wait.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "algorithms/verifier/proof.hpp"

namespace ucg::verifier {
namespace {

using enum Fault::Kind;

// A set of ranks.
class Crowd {
 public:
  Crowd() = default;
  Crowd(Rank ranks, Rank member) : words_(ranks / bits + 1) {
    words_[member / bits] = std::uint64_t{1} << member % bits;
  }

  void add(const Crowd& others) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= others.words_[i];
  }
  bool contains(Rank rank) const { return (words_[rank / bits] >> rank % bits & 1U) != 0; }

 private:
  static constexpr Rank bits = 64;
  std::vector<std::uint64_t> words_;
};

struct Offer {
  Rank peer;
  Range source;
  std::size_t start;  // in the outbox
  bool accepted = false;
};

struct Progress {
  std::size_t rounds_begun = 0;
  std::uint32_t step = 0, round_end = 0;
  std::vector<Offer> offers;  // this round's, by peer
  std::size_t unaccepted = 0;
  std::vector<Value> outbox;
  // In a barrier, who is known to have entered it: now, and when this round's sends began.
  Crowd entered, told;
};

class Run {
 public:
  explicit Run(Proof& proof) : proof_(proof), ranks_(proof.ranks()) {}

  void to_the_end() {
    const bool barrier = proof_.traits().geometry == Geometry::none;
    for (Rank rank = 0; rank < proof_.ranks(); ++rank) {
      if (barrier) ranks_[rank].entered = Crowd(proof_.ranks(), rank);
      ready_.push_back(rank);
    }
    while (!ready_.empty()) {
      const Rank rank = ready_.back();
      ready_.pop_back();
      while (finish_round(rank) && begin_round(rank)) {
      }
    }
    check_all_finished();
    for (Rank rank = 0; barrier && rank < proof_.ranks(); ++rank) check_exit(rank);
  }

 private:
  bool begin_round(Rank rank) {
    Progress& me = ranks_[rank];
    const Schedule& schedule = proof_.schedules[rank];
    if (me.rounds_begun == schedule.rounds.size()) return false;
    const Round& round = schedule.rounds[me.rounds_begun++];
    me.offers.clear();
    me.outbox.clear();
    for (me.step = round.first; me.step < round.first_other; ++me.step) {
      const Step& send = schedule.steps[me.step];
      if (me.offers.empty() || me.offers.back().source != send.left) {
        const std::span<const Value> data = read(rank, send.left);
        me.outbox.insert(me.outbox.end(), data.begin(), data.end());
      }
      me.offers.push_back({send.peer, send.left, me.outbox.size() - send.left.count});
      ready_.push_back(send.peer);
    }
    std::ranges::sort(me.offers, {}, &Offer::peer);
    me.unaccepted = me.offers.size();
    me.round_end = round.end;
    me.told = me.entered;
    return true;
  }

  // Steps may take effect at once: the sends have their copies, and the flags, which the form
  // check has found sufficient, make an executor act as if they had.
  bool finish_round(Rank rank) {
    Progress& me = ranks_[rank];
    for (; me.step < me.round_end; ++me.step) {
      const Step& step = proof_.schedules[rank].steps[me.step];
      const auto message =
          is_local(step.action) ? std::optional(std::span<const Value>()) : accept(rank, step);
      if (!message) return false;
      apply(rank, step, *message);
    }
    return me.unaccepted == 0;
  }

  std::optional<std::span<const Value>> accept(Rank rank, const Step& step) {
    Progress& sender = ranks_[step.peer];
    const auto offer = std::ranges::lower_bound(sender.offers, rank, {}, &Offer::peer);
    if (offer == sender.offers.end() || offer->peer != rank || offer->accepted) return std::nullopt;
    if (!proof_.can_hold(rank, step.target, step.peer, offer->source))
      fail(unequal_lengths, rank, "the message may not be as long as its target");
    offer->accepted = true;
    if (--sender.unaccepted == 0) ready_.push_back(step.peer);
    ranks_[rank].entered.add(sender.told);
    return std::span(sender.outbox).subspan(offer->start, offer->source.count);
  }

  void apply(Rank rank, const Step& step, std::span<const Value> message) {
    const std::span<Value> target = proof_.buffers[rank][step.target];
    switch (step.action) {
      case Action::send: break;
      case Action::receive: std::ranges::copy(message, target.begin()); break;
      case Action::copy: std::ranges::copy(read(rank, step.left), target.begin()); break;
      case Action::clear: std::ranges::fill(target, Value{zeros}); break;
      case Action::fold_after: combine(rank, target, read(rank, step.left), message); break;
      case Action::fold_before: combine(rank, target, message, read(rank, step.right)); break;
      case Action::reduce: combine(rank, target, read(rank, step.left), read(rank, step.right));
    }
    if (proof_.trial.parameters.rounds_once && !step.is_continued &&
        (is_fold(step.action) || step.action == Action::reduce))
      round(rank, target);
  }

  // What was rounded before holds whole nodes, so only the other operands need counting.
  void round(Rank rank, std::span<Value> target) {
    const Partition& nodes = proof_.trial.layout.nodes();
    for (Value& value : target) {
      const Expression exact = value.expression;
      value.expression = proof_.expressions.round(exact);
      if (!judged_.insert(exact).second) continue;
      std::map<std::uint32_t, std::size_t> by_node;
      for (const Rank each : proof_.expressions.unrounded_ranks(exact))
        ++by_node[nodes.unit_of(each)];
      for (const auto& [node, operands] : by_node)
        if (operands != nodes.members(node).size())
          fail(rounds_in_node, rank, "it rounds before it has all operands of a node");
    }
  }

  void combine(Rank rank, std::span<Value> target, std::span<const Value> left,
               std::span<const Value> right) {
    for (std::size_t i = 0; i < target.size(); ++i) {
      if (left[i].expression == zeros || right[i].expression == zeros) {
        target[i] = left[i].expression == zeros ? right[i] : left[i];
        continue;
      }
      if (left[i].block != right[i].block) fail(wrong_result, rank, "it combines unlike blocks");
      target[i] = {proof_.expressions.combine(left[i].expression, right[i].expression),
                   left[i].block};
    }
  }

  std::span<const Value> read(Rank rank, Range range) const {
    const std::span<const Value> values = proof_.buffers[rank][range];
    if (std::ranges::count(values, nothing, &Value::expression) > 0)
      fail(unwritten, rank, "it reads a block that nothing has written");
    return values;
  }

  // A message with no other end stalls others too, so it is the cause to name.
  void check_all_finished() const {
    std::optional<Fault> stall;
    for (Rank rank = 0; rank < proof_.ranks(); ++rank) {
      const Progress& me = ranks_[rank];
      const auto stalled_by = [&](Rank from, Rank to) {
        if (messages(from, to, true) != messages(to, from, false))
          throw Fault{unmatched, rank,
                      fmt::format("a message from {} to {} has one end", from, to)};
        stall = {deadlock, rank, fmt::format("the message from {} to {} never passes", from, to)};
      };
      if (me.step < me.round_end) stalled_by(proof_.schedules[rank].steps[me.step].peer, rank);
      for (const Offer& offer : me.offers)
        if (!offer.accepted) stalled_by(rank, offer.peer);
    }
    if (stall) throw Fault(*stall);
  }

  std::ptrdiff_t messages(Rank rank, Rank peer, bool sent) const {
    return std::ranges::count_if(proof_.schedules[rank].steps, [&](const Step& step) {
      return !is_local(step.action) && step.peer == peer && (step.action == Action::send) == sent;
    });
  }

  void check_exit(Rank rank) const {
    for (Rank other = 0; other < proof_.ranks(); ++other)
      if (!ranks_[rank].entered.contains(other))
        throw Fault{early_exit, rank, fmt::format("it may leave before rank {} enters", other)};
  }

  [[noreturn]] void fail(Fault::Kind kind, Rank rank, std::string_view what) const {
    throw Fault{kind, rank, fmt::format("step {}: {}", ranks_[rank].step, what)};
  }

  Proof& proof_;
  std::vector<Progress> ranks_;
  std::vector<Rank> ready_;
  std::unordered_set<Expression> judged_;
};

}  // namespace

void run(Proof& proof) { Run(proof).to_the_end(); }

}  // namespace ucg::verifier
