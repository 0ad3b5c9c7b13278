// One call of c10d on its way: some collectives of the C API, or one message.
#pragma once

#include <ucg/ucg.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <torch/csrc/distributed/c10d/Work.hpp>
#include <vector>

#include "calls.hpp"

namespace ucg_torch {

// The program may drop its handle at any time. So a work that has started keeps itself, until
// somebody calls `is_over` and gets true.
class Work final : public c10d::Work {
 public:
  // Unless it is `in_background`, its caller is about to wait for it, and UCG's thread is not
  // woken.
  Work(std::shared_ptr<ucg_group> group, int rank, c10d::OpType type,
       std::chrono::milliseconds timeout, bool in_background);

  // Before it starts. It then ends only after these, whatever their results.
  void come_after(std::vector<c10::intrusive_ptr<Work>> works) { earlier_ = std::move(works); }
  // Just one of these is called, once. A failure shows when the work is awaited.
  void start(std::vector<Call> calls, std::vector<at::Tensor> result);
  void start_message(Buffer buffer, std::uint32_t peer, int tag);

  bool isCompleted() override;
  bool isSuccess() const override;
  std::exception_ptr exception() const override;
  int sourceRank() const override;
  std::vector<at::Tensor> result() override { return result_; }
  bool wait(std::chrono::milliseconds timeout = kNoTimeout) override;
  void abort() override;
  c10::intrusive_ptr<c10::ivalue::Future> getFuture() override;

  // A weak pointer puts the destructor off.
  void release_resources() override;

  bool is_message() const { return message_.has_value(); }
  // Advances it for about so long, and returns whether it has ended, well or badly.
  bool advance(std::chrono::nanoseconds limit);
  // Whether UCG has finished with it and with its tensors.
  bool is_over();

 private:
  using Request = std::unique_ptr<ucg_request, decltype(&ucg_request_free)>;

  template <class Params, class Start>
  void start_request(Params& params, Start start_it);
  static void note_end(ucs_status_t status, void* work);
  void count_end();
  void complete_future();
  void complete_future_elsewhere();

  const std::chrono::milliseconds timeout_;
  const bool in_background_;
  std::vector<at::Tensor> result_;
  std::optional<Buffer> message_;
  ucg_message_info_t info_{};

  // For the next four, which are emptied at the end, so that the context can end too.
  std::timed_mutex advancing_;
  std::shared_ptr<ucg_group> group_;
  std::vector<Request> requests_;
  std::vector<Call> calls_;
  std::vector<c10::intrusive_ptr<Work>> earlier_;
  const std::weak_ptr<ucg_group> abortable_;
  ucs_status_t first_failure_ = UCS_OK;
  std::atomic<ucs_status_t> status_ = UCS_INPROGRESS;

  // These are under c10d's `mutex_`.
  std::size_t callbacks_due_ = 0;
  c10::intrusive_ptr<Work> self_;
  c10::intrusive_ptr<c10::ivalue::Future> future_;
};

}  // namespace ucg_torch
