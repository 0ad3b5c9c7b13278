#include "builtin/short_run.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace ucg {
namespace {

constexpr std::size_t scratch_bytes = 4096;
// Polls that take about as long as a few switches between processes.
constexpr unsigned most_stays = 256;

class ShortRun {
 public:
  ShortRun(const Operands& operands, std::byte* scratch, Tags tags, Waiter& waiter)
      : bases_{const_cast<std::byte*>(operands.input), operands.output, scratch},
        block_(operands.count * operands.element_size),
        operands_(operands),
        tags_(tags),
        waiter_(waiter) {}

  void run_round(const PlanStep* step, const PlanStep* others, const PlanStep* end) const {
    for (; step != others; ++step) {
      if (!send_at_once(*step->channel, tags_.to(step->peer), bytes_of(step->left))) {
        send_in_pieces({step, others}, {others, end});
        break;
      }
    }
    // Or each would miss the cache only when the one before it has arrived.
    for (step = others + 1; step < end; ++step)
      if (step->channel != nullptr) step->channel->prefetch_head();
    for (step = others; step != end; ++step) {
      if (step->channel != nullptr)
        receive(*step, end);
      else
        apply(*step, nullptr, 0, step->target.count * operands_.count);
    }
  }

 private:
  std::byte* at(const Range& range) const {
    return bases_[static_cast<std::size_t>(range.buffer)] + range.first * block_;
  }
  std::span<const std::byte> bytes_of(const Range& range) const {
    return {at(range), range.count * block_};
  }

  // One full ring must hold up neither the other sends nor those who are sending to this rank.
  [[gnu::noinline]] void send_in_pieces(std::span<const PlanStep> sends,
                                        std::span<const PlanStep> others) const {
    std::array<std::uint16_t, ArenaMemory::ring_count> sent;
    std::fill_n(sent.begin(), sends.size(), 0);
    const std::uint64_t stamp = sends.front().link->network().new_stamp();
    while (true) {
      bool ended = true;
      for (std::size_t i = 0; i < sends.size(); ++i) ended &= push_rest(sends[i], stamp, sent[i]);
      if (ended) break;
      for (const PlanStep& step : others)
        if (step.channel != nullptr) make_way_for(step);
      waiter_.pause();
    }
    sends.front().channel->claim_next_slot(sends.front().left.count * block_);
  }

  // Returns true once the whole message has gone.
  bool push_rest(const PlanStep& step, std::uint64_t stamp, std::uint16_t& sent) const {
    constexpr std::uint16_t all = UINT16_MAX;
    while (sent != all) {
      const std::span<const std::byte> rest = bytes_of(step.left).subspan(sent);
      const std::optional<std::size_t> pushed =
          push_piece({step.link, tags_.to(step.peer)}, rest,
                     {.grain = operands_.grain(), .stamp = step.shared ? stamp : 0});
      if (!pushed) return false;
      sent = *pushed == rest.size() ? all : sent + *pushed;
    }
    return true;
  }

  // Lets a peer finish its send, although this rank cannot use the message yet.
  void make_way_for(const PlanStep& step) const {
    const std::optional<Piece> first = step.channel->peek(tags_.from(step.peer));
    if (first && first->data.size() < step.target.count * block_) step.channel->set_all_aside();
  }

  void receive(const PlanStep& step, const PlanStep* end) const {
    const std::size_t length = step.target.count * block_;
    if (length > Cell::capacity) {
      receive_in_pieces(step, end);
      return;
    }
    take_piece(step, end, length, [&](const Piece& piece) {
      if (piece.data.size() != length || piece.carrier != Carrier::cell) wrong_length();
      apply(step, piece.data.data(), 0, step.target.count * operands_.count);
    });
  }

  // There are several only if the sender has no slot to spare.
  [[gnu::noinline, gnu::flatten]] void receive_in_pieces(const PlanStep& step,
                                                         const PlanStep* end) const {
    const std::size_t length = step.target.count * block_;
    for (std::size_t received = 0; received < length;) {
      take_piece(step, end, 0, [&](const Piece& piece) {
        const std::size_t bytes = piece.data.size();
        if (bytes == 0 || bytes > length - received || piece.carrier == Carrier::process)
          wrong_length();
        if (operands_.kernel != nullptr)
          apply(step, piece.data.data(), received, bytes / operands_.element_size);
        else
          copy_short(at(step.target) + received, piece.data);
        received += bytes;
      });
    }
  }

  // Waits for the step's next piece, which is `expected` bytes long if it lies in its cell.
  template <typename Use>
  void take_piece(const PlanStep& step, const PlanStep* end, std::size_t expected, Use use) const {
    Channel& channel = *step.channel;
    const Tag tag = tags_.from(step.peer);
    for (unsigned stays = 0;;) {
      for (unsigned polls = waiter_.polls_between_pauses; polls > 0; --polls) {
        channel.expect(expected);
        if (const std::optional<Piece> piece = channel.peek(tag)) {
          use(*piece);
          channel.pop(tag);
          return;
        }
      }
      if (step.hears_from_crowd && stays < most_stays && !awaits_this_cpu({&step, end}))
        ++stays;
      else
        waiter_.pause();
    }
  }

  // If not, a yield would only pass the CPU among ranks that wait for the same others.
  [[gnu::noinline]] bool awaits_this_cpu(std::span<const PlanStep> steps) const {
    return std::ranges::any_of(steps, [this](const PlanStep& step) {
      return step.channel != nullptr && step.channel->shares_cpu() &&
             !step.channel->peek(tags_.from(step.peer));
    });
  }

  // To so many elements, from `offset` bytes into the step's ranges.
  void apply(const PlanStep& step, const std::byte* message, std::size_t offset,
             std::size_t elements) const {
    if (block_ == 0) return;
    const std::byte* left = step.action == Action::receive || step.action == Action::fold_before
                                ? message
                                : at(step.left) + offset;
    std::byte* target = at(step.target) + offset;
    if (step.action == Action::receive || step.action == Action::copy) {
      copy_short(target, {left, elements * operands_.element_size});
    } else {
      const std::byte* right =
          step.action == Action::fold_after ? message : at(step.right) + offset;
      operands_.kernel(target, left, right, elements);
    }
  }

  std::array<std::byte*, 3> bases_;  // by Buffer
  std::size_t block_;
  const Operands& operands_;
  Tags tags_;
  Waiter& waiter_;
};

}  // namespace

std::size_t short_block_limit_of(const Plan& plan) {
  const CollectiveTraits& traits = traits_of(plan.collective);
  const bool has_one_length =
      traits.geometry != Geometry::shared_counts && traits.geometry != Geometry::private_counts;
  const bool must_move_result = plan.in_place && traits.reduces && traits.input_per_rank;
  if (plan.uses_worker || plan.blocks > 1 || !has_one_length || must_move_result) return 0;

  std::size_t longest =
      plan.scratch_blocks > 0 ? scratch_bytes / plan.scratch_blocks : Channel::most_at_once;
  for (const PlanStep& step : plan.steps) {
    if (step.action == Action::clear) return 0;
    const Range& message = step.action == Action::send ? step.left : step.target;
    if (step.channel != nullptr && message.count > 0)
      longest = std::min(longest, Channel::most_at_once / message.count);
  }
  return longest + 1;
}

void run_short(Plan& plan, const Operands& operands, Tags tags, Waiter& waiter) {
  const PlanUse in_use = use(plan);
  alignas(line_bytes) std::array<std::byte, scratch_bytes> scratch;
  const ShortRun run(operands, scratch.data(), tags, waiter);
  const PlanStep* steps = plan.steps.data();
  for (const Round& round : plan.rounds)
    run.run_round(steps + round.first, steps + round.first_other, steps + round.end);
}

}  // namespace ucg
