// Runs one call on several executors, which take its segments in turn. While one waits for the
// network, another folds or sends.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "builtin/executor.hpp"

namespace ucg {

class Pipeline final : public Task {
 public:
  bool start(PlanCache& plans, const Operands& operands, Segmenting segmenting,
             const Header& header, Checkpoint* checkpoint) override;
  bool advance() override;

  std::uint64_t progress() const override;
  std::vector<Rank> awaited() override;
  bool go_on_without(Rank peer) override;
  bool stop_receiving() override;
  bool stop_sending() override;
  void abandon() noexcept override;
  void trim() override;

 private:
  struct Lane {
    Executor executor;
    bool has_ended = false;
  };

  Lane& lane(std::size_t index) { return index == 0 ? first_ : *others_[index - 1]; }
  // Asks every executor that is at work, and returns whether all have said yes.
  template <typename Ask>
  bool all(Ask ask);
  void redirect_result(const Operands& operands);
  bool end();

  Lane first_;
  std::array<std::unique_ptr<Lane>, most_segments_in_flight - 1> others_;  // made when needed
  std::size_t started_ = 0;
  const Operands* operands_ = nullptr;

  // Reduce_scatter in place must leave all but the front of its buffer alone.
  Operands out_of_place_;
  Storage result_;
};

}  // namespace ucg
