// The backend that c10d calls.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <vector>

#include "calls.hpp"
#include "group.hpp"
#include "work.hpp"

namespace ucg_torch {

// Every call is non-blocking for UCG, since ranks may differ in `async_op`.
class Backend final : public c10d::Backend {
 public:
  using Tensors = std::vector<at::Tensor>;
  using Lists = std::vector<Tensors>;
  using Handle = c10::intrusive_ptr<c10d::Work>;

  // Waits for all members.
  Backend(const GroupOptions& options, std::chrono::milliseconds timeout);
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  ~Backend() override;

  // NOLINTNEXTLINE(readability-const-return-type): as in c10d
  const std::string getBackendName() const override { return "ucg"; }
  void setTimeout(std::chrono::milliseconds timeout) override { timeout_ = timeout; }
  c10::intrusive_ptr<Options> getBackendOptions() override {
    return c10::make_intrusive<Options>(getBackendName(), timeout_.load());
  }
  void setSequenceNumberForGroup() override {}
  std::uint64_t getSequenceNumberForGroup() override { return collectives_; }

  Handle barrier(const c10d::BarrierOptions& options) override;
  Handle broadcast(Tensors& tensors, const c10d::BroadcastOptions& options) override;
  Handle allreduce(Tensors& tensors, const c10d::AllreduceOptions& options) override;
  Handle allreduce_coalesced(Tensors& tensors,
                             const c10d::AllreduceCoalescedOptions& options) override;
  Handle reduce(Tensors& tensors, const c10d::ReduceOptions& options) override;
  Handle allgather(Lists& outputs, Tensors& inputs, const c10d::AllgatherOptions& options) override;
  Handle _allgather_base(at::Tensor& output, at::Tensor& input,
                         const c10d::AllgatherOptions& options) override;
  Handle allgather_coalesced(Lists& by_rank, Tensors& inputs,
                             const c10d::AllgatherOptions& options) override;
  Handle allgather_into_tensor_coalesced(Tensors& outputs, Tensors& inputs,
                                         const c10d::AllgatherOptions& options) override;
  Handle gather(Lists& outputs, Tensors& inputs, const c10d::GatherOptions& options) override;
  Handle scatter(Tensors& outputs, Lists& inputs, const c10d::ScatterOptions& options) override;
  Handle reduce_scatter(Tensors& outputs, Lists& inputs,
                        const c10d::ReduceScatterOptions& options) override;
  Handle _reduce_scatter_base(at::Tensor& output, at::Tensor& input,
                              const c10d::ReduceScatterOptions& options) override;
  Handle reduce_scatter_tensor_coalesced(Tensors& outputs, Tensors& inputs,
                                         const c10d::ReduceScatterOptions& options) override;
  Handle alltoall_base(at::Tensor& output, at::Tensor& input,
                       std::vector<std::int64_t>& output_sizes,
                       std::vector<std::int64_t>& input_sizes,
                       const c10d::AllToAllOptions& options) override;
  Handle alltoall(Tensors& outputs, Tensors& inputs, const c10d::AllToAllOptions& options) override;

  Handle send(Tensors& tensors, int peer, int tag) override;
  Handle recv(Tensors& tensors, int peer, int tag) override;
  Handle recvAnysource(Tensors& tensors, int tag) override;

  void abort() override;
  void shutdown() override;

  static constexpr std::chrono::milliseconds no_wait{0};
  // Waits so long for the collectives, and aborts the group if any work is left. Returns the group,
  // unless it had closed before.
  std::shared_ptr<ucg_group> close(std::chrono::milliseconds limit);
  // A weak pointer puts the destructor off.
  void release_resources() override { close(no_wait); }

 private:
  template <class CallOptions>
  Handle start(c10d::OpType type, std::vector<Call> calls, Tensors result,
               const CallOptions& options);
  template <class CallOptions>
  Handle start(c10d::OpType type, Call call, Tensors result, const CallOptions& options);
  Handle start_message(c10d::OpType type, Tensors& tensors, std::uint32_t peer, int tag);
  std::uint32_t other_rank(int peer) const;
  std::shared_ptr<ucg_group> group();
  Handle track(c10::intrusive_ptr<Work> work);
  std::vector<c10::intrusive_ptr<Work>> unfinished_works();

  const Calls calls_;
  const pid_t process_;
  const bool is_whole_job_, has_thread_;
  std::atomic<std::chrono::milliseconds> timeout_;
  std::atomic<std::uint64_t> collectives_ = 0;

  std::mutex mutex_;
  std::shared_ptr<ucg_group> group_;  // null once it has closed
  std::deque<c10::weak_intrusive_ptr<Work>> started_;
};

}  // namespace ucg_torch
