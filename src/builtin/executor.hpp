// Runs a plan, round by round and segment by segment, with the meaning given in schedule.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "builtin/block_map.hpp"
#include "builtin/module.hpp"
#include "builtin/pacing.hpp"
#include "builtin/plan.hpp"
#include "builtin/relay.hpp"
#include "builtin/round_cursor.hpp"
#include "transport/message.hpp"
#include "util/storage.hpp"

namespace ucg {

// Its functions are those of a Task.
class Executor {
 public:
  // It takes the segment `first`, and every `segmenting.in_flight`th after that.
  bool start(PlanCache& plans, const Operands& operands, Segmenting segmenting, std::size_t first,
             const Header& header, Checkpoint* checkpoint);
  bool advance();
  // These two are of the whole call.
  Rank ranks() const { return ranks_; }
  std::size_t segments() const { return blocks_.segments(); }

  std::uint64_t progress() const;
  void add_awaited(std::vector<Rank>& ranks);
  bool go_on_without(Rank peer);
  bool stop_receiving();
  bool stop_sending();
  void abandon() noexcept { returnable_.release(); }
  void trim();

 private:
  struct Send {
    Outgoing message;
    Rank peer = 0;
    bool ended = false;
  };

  // Any step but a send. A message is first received, and then applied to its target. The two are
  // one act unless it has to go through a bounce buffer.
  struct Write {
    const PlanStep* step = nullptr;
    Region target;
    Incoming message;
    bool has_arrived = false;  // its first fragment
    std::span<std::byte> bounced;
    Storage bounce;  // for all of the message, or for a fragment on its way to a gapped target
  };

  bool open();
  void resume(Checkpoint& checkpoint);
  bool run_rounds();
  bool end_relay();
  void end();
  void make_room(std::size_t sends, std::size_t writes);
  bool begin_next_round();
  void begin_steps(const RoundSteps& round);
  bool is_needed(const Step& step) const;
  std::size_t packing_room_for(const PlanStep& step, std::size_t sends) const;
  Send& add_send(const PlanStep& step);
  bool suits_single_copy(const PlanStep& step, std::size_t bytes) const;
  void begin_send(const PlanStep& step, std::uint64_t& stamp, std::span<std::byte> room);
  void begin_write(const PlanStep& step);
  bool advance_round();
  void advance_sends();
  void pace_sends();
  Region fit(const Link* link, std::uint32_t block, const Region& target, std::size_t length);
  std::size_t length_in(const Range& range) const;
  Header header_for(std::size_t length) const;

  // In executor_writes.cpp.
  void receive_ahead();
  void receive_from_other_neighbors();
  bool receive(Write& write);
  void choose_destination(Write& write, const Fragment& first);
  bool streams_single_copy(const Write& write) const;
  bool may_apply(const Write& write) const;
  void apply(Write& write);
  void apply_to_relay(const Write& write);
  void borrow_bounce(Write& write, std::size_t bytes);
  void give_back_bounce(Write& write);
  void store(const Region& to, const Region& data, bool last_use) const;
  inline void fold(const Write& write, const Region& own, std::size_t offset,
                   const Region& fragment);
  bool fold_and_return(const Write& write, const Region& own, std::size_t offset,
                       std::span<const std::byte> fragment);
  void combine(const Region& target, const Region& left, const Region& right);

  std::span<Send> sends() { return std::span(sends_).first(send_count_); }
  std::span<Write> pending_receives() {
    return std::span(writes_).first(write_count_).subspan(received_);
  }

  std::unique_ptr<Plan> uncached_plan_;
  PlanUse plan_;
  PlanUse relay_plan_;  // once its direct plan is running
  const Operands* operands_ = nullptr;
  Header header_;
  Rank ranks_ = 0;
  bool begun_ = false;           // the links are open
  bool outgrows_cache_ = false;  // so the result may as well go straight to memory
  bool signals_ = false;         // empty messages are sent
  bool has_private_counts_ = false;
  bool packs_sends_ = false;       // some may need a buffer
  std::uint64_t rounds_done_ = 0;  // in all segments
  std::uint64_t activity_ = 0;     // the network's, at the latest receive_ahead
  std::size_t written_bytes_ = 0;  // in this round and the earlier ones
  RoundCursor rounds_;
  BlockMap blocks_;
  Relay relay_;

  std::vector<Send> sends_;
  std::size_t send_count_ = 0, sends_running_ = 0;
  Pacing pacing_;
  std::vector<Write> writes_;
  std::size_t write_count_ = 0, received_ = 0, applied_ = 0;
  HeldSlots returnable_;        // until the end of the segment
  std::size_t returned_ = 0;    // bytes of the next send, which have left in its peer's slots
  std::vector<Rank> departed_;  // peers that have left the call, in order
  std::optional<Mismatch> truncated_;  // fails the call at its end
  // Blocks of the output that got less than they have room for, and how much.
  std::vector<std::pair<std::uint32_t, std::size_t>> short_blocks_;

  std::vector<Storage> spare_bounces_;
  std::size_t bounced_bytes_ = 0;
  Storage combining_room_, packing_room_, streaming_room_;
  Storage running_value_;  // of a fold of several operands
};

}  // namespace ucg
