// Runs a plan, round by round and segment by segment, with the meaning given in schedule.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "builtin/blocks.hpp"
#include "builtin/component.hpp"
#include "builtin/plan.hpp"
#include "builtin/storage.hpp"
#include "transport/message.hpp"

namespace ucg {

class Executor final : public Execution {
 public:
  bool start(Routine& routine, const Operands& operands, std::uint64_t segment, Tags tags) override;
  bool advance() override;
  std::vector<Rank> awaited() const override;
  void cancel() noexcept override {
    for (Effect& effect : effects_) effect.transfer.cancel();
  }
  void trim() override;

 private:
  struct Send {
    Outgoing message;
    Rank peer = 0;
    bool ended = false;
  };

  // Any step but a send. A message is first accepted, and then lands in its target. The two are one
  // act unless it has to go through the bounce buffer.
  struct Effect {
    const PlanStep* step = nullptr;
    std::span<std::byte> target;
    std::byte* bounced = nullptr;
    Transfer transfer;  // if the message comes through the transport
    Storage bounce;
  };

  bool run_rounds();
  void begin_round(const Round& round);
  void begin_send(const PlanStep& step, std::uint64_t& stamp);
  void begin_effect(const PlanStep& step);
  bool advance_round();
  void advance_sends();
  bool accept(Effect& effect);
  bool accept_from_channel(Effect& effect);
  bool may_land(const Effect& effect) const;
  void land(Effect& effect);
  void store(std::byte* to, std::span<const std::byte> data, bool last_use) const;
  void combine(std::span<std::byte> target, const std::byte* left, const std::byte* right);

  Route route_of(const PlanStep& step) const {
    return {step.link, tags_.to(step.peer), tags_.from(step.peer)};
  }

  std::unique_ptr<Plan> uncached_plan_;
  PlanUse plan_;
  const Operands* operands_ = nullptr;
  Tags tags_{};
  bool begun_ = false;           // the links are open
  bool outgrows_cache_ = false;  // so the result may as well go straight to memory
  bool signals_ = false;         // empty messages are sent
  std::size_t round_ = 0, segments_done_ = 0;
  Blocks blocks_;

  std::vector<Send> sends_;
  std::size_t send_count_ = 0, sends_running_ = 0;
  std::vector<Effect> effects_;
  std::size_t effect_count_ = 0, accepted_ = 0, landed_ = 0;
  Incoming incoming_;  // the message being accepted from a channel
  bool accepting_ = false;

  Storage spare_;  // for a user's op, which has only two operands
};

}  // namespace ucg
