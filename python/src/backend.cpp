#include "backend.hpp"

#include <c10/util/ScopeExit.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <utility>

#include "interpreter.hpp"

namespace ucg_torch {
namespace {

using c10d::OpType;
using Handle = Backend::Handle;

// c10d's lists once held a tensor for each GPU of the process.
template <class Item>
Item& only(std::vector<Item>& list) {
  TORCH_CHECK_NOT_IMPLEMENTED(list.size() == 1, "ucg takes one tensor a rank, not ", list.size());
  return list.front();
}

template <class Make>
std::vector<Call> for_each_pair(const Backend::Tensors& outputs, const Backend::Tensors& inputs,
                                Make make) {
  TORCH_CHECK_VALUE(outputs.size() == inputs.size(), "ucg needs an output for each input");
  std::vector<Call> calls;
  calls.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) calls.push_back(make(outputs[i], inputs[i]));
  return calls;
}

// Until the limit has passed or `is_done`, which waits for as long as it is told. Throws what a
// signal handler raises.
template <class IsDone>
void wait_up_to(std::chrono::milliseconds limit, IsDone is_done) {
  using std::chrono::steady_clock;
  const steady_clock::time_point began = steady_clock::now();
  while (std::chrono::floor<std::chrono::milliseconds>(steady_clock::now() - began) < limit &&
         !is_done(between_signal_checks))
    check_signals();
}

// The C API's call knows neither a limit nor signals, so it runs on a thread.
void summarize(ucg_group_h group, std::chrono::milliseconds limit) {
  const std::future<ucs_status_t> summary =
      std::async(std::launch::async, ucg_group_summarize, group);
  const auto has_ended = [&summary](std::chrono::milliseconds time) {
    return summary.wait_for(time) == std::future_status::ready;
  };
  const auto give_up = c10::make_scope_exit([&] {
    if (!has_ended({})) ucg_group_abort(group);
  });
  wait_up_to(limit, has_ended);
}

}  // namespace

Backend::Backend(const GroupOptions& options, std::chrono::milliseconds timeout)
    : c10d::Backend(static_cast<int>(options.rank), static_cast<int>(options.size)),
      calls_{rank_, size_},
      process_(getpid()),
      is_whole_job_(options.is_default),
      has_thread_(has_progress_thread()),
      timeout_(timeout),
      group_(make_group(options)) {
  try {
    c10d::BarrierOptions blocking;
    blocking.asyncOp = false;
    Backend::barrier(blocking)->wait();
  } catch (...) {
    close(no_wait);
    throw;
  }
}

Backend::~Backend() { close(no_wait); }

template <class CallOptions>
Handle Backend::start(OpType type, std::vector<Call> calls, Tensors result,
                      const CallOptions& options) {
  const auto timeout = options.timeout == c10d::kUnsetTimeout ? timeout_.load() : options.timeout;
  auto work =
      c10::make_intrusive<Work>(group(), rank_, type, timeout, options.asyncOp && has_thread_);
  ++collectives_;
  // As in Gloo, a barrier also waits for this rank's earlier collectives.
  if (type == OpType::BARRIER) {
    std::vector<c10::intrusive_ptr<Work>> earlier = unfinished_works();
    std::erase_if(earlier, [](const auto& each) { return each->is_message(); });
    work->come_after(std::move(earlier));
  }
  work->start(std::move(calls), std::move(result));
  return track(std::move(work));
}

template <class CallOptions>
Handle Backend::start(OpType type, Call call, Tensors result, const CallOptions& options) {
  std::vector<Call> calls;
  calls.push_back(std::move(call));
  return start(type, std::move(calls), std::move(result), options);
}

Handle Backend::start_message(OpType type, Tensors& tensors, std::uint32_t peer, int tag) {
  Buffer buffer(only(tensors), type == OpType::SEND ? Buffer::Access::read : Buffer::Access::write);
  auto work = c10::make_intrusive<Work>(group(), rank_, type, timeout_.load(), false);
  work->start_message(std::move(buffer), peer, tag);
  return track(std::move(work));
}

std::uint32_t Backend::other_rank(int peer) const {
  TORCH_CHECK_VALUE(peer >= 0 && peer < size_ && peer != rank_, "ucg: the peer ", peer,
                    " is not another rank of the group");
  return peer;
}

std::shared_ptr<ucg_group> Backend::group() {
  const std::lock_guard lock(mutex_);
  TORCH_CHECK_WITH(DistBackendError, group_, "ucg: the process group has been destroyed");
  return group_;
}

// Each new work has the two oldest looked at, so the list stays within twice of what is running.
// Freeing a tensor may take the GIL, so that happens without the lock.
Handle Backend::track(c10::intrusive_ptr<Work> work) {
  for (int looks = 0; looks < 2; ++looks) {
    std::unique_lock lock(mutex_);
    if (started_.empty()) break;
    const c10::intrusive_ptr<Work> oldest = started_.front().lock();
    started_.pop_front();
    lock.unlock();
    if (!oldest || oldest->is_over()) continue;
    const std::lock_guard again(mutex_);
    started_.emplace_back(oldest);
  }
  const std::lock_guard lock(mutex_);
  started_.emplace_back(work);
  return work;
}

std::vector<c10::intrusive_ptr<Work>> Backend::unfinished_works() {
  std::vector<c10::intrusive_ptr<Work>> works;
  std::unique_lock lock(mutex_);
  works.reserve(started_.size());
  for (const c10::weak_intrusive_ptr<Work>& each : started_) works.push_back(each.lock());
  lock.unlock();
  std::erase_if(works, [](const auto& work) { return !work || work->is_over(); });
  return works;
}

void Backend::abort() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<ucg_group> group = group_;
  lock.unlock();
  if (group) ucg_group_abort(group.get());
}

// After an exception, the other ranks may be in any call.
void Backend::shutdown() {
  const bool is_orderly = !is_handling_exception();
  const std::shared_ptr<ucg_group> group = close(is_orderly ? timeout_.load() : no_wait);
  if (group && is_orderly && is_whole_job_) summarize(group.get(), timeout_);
}

std::shared_ptr<ucg_group> Backend::close(std::chrono::milliseconds limit) {
  if (getpid() != process_) return nullptr;
  std::unique_lock lock(mutex_);
  std::shared_ptr<ucg_group> group = std::move(group_);
  lock.unlock();
  if (!group) return nullptr;

  const std::vector<c10::intrusive_ptr<Work>> works = unfinished_works();
  const auto end_the_rest = c10::make_scope_exit([&works, handle = group.get()] {
    if (!std::ranges::all_of(works, [](const auto& work) { return work->isCompleted(); }))
      ucg_group_abort(handle);
    for (const auto& work : works)
      while (!work->advance(between_signal_checks) || !work->is_over()) sched_yield();
  });
  wait_up_to(limit, [&works](std::chrono::milliseconds time) {
    return std::ranges::all_of(
        works, [time](const auto& work) { return work->is_message() || work->advance(time); });
  });
  return group;
}

Handle Backend::barrier(const c10d::BarrierOptions& options) {
  return start(OpType::BARRIER, Call(), {}, options);
}

Handle Backend::broadcast(Tensors& tensors, const c10d::BroadcastOptions& options) {
  return start(OpType::BROADCAST, calls_.broadcast(only(tensors), options.rootRank), tensors,
               options);
}

Handle Backend::allreduce(Tensors& tensors, const c10d::AllreduceOptions& options) {
  return start(OpType::ALLREDUCE, Calls::allreduce(only(tensors), options.reduceOp), tensors,
               options);
}

Handle Backend::allreduce_coalesced(Tensors& tensors,
                                    const c10d::AllreduceCoalescedOptions& options) {
  const auto make = [&](const at::Tensor& tensor, const at::Tensor& /*same*/) {
    return Calls::allreduce(tensor, options.reduceOp);
  };
  return start(OpType::ALLREDUCE_COALESCED, for_each_pair(tensors, tensors, make), tensors,
               options);
}

Handle Backend::reduce(Tensors& tensors, const c10d::ReduceOptions& options) {
  return start(OpType::REDUCE, calls_.reduce(only(tensors), options.reduceOp, options.rootRank),
               tensors, options);
}

Handle Backend::allgather(Lists& outputs, Tensors& inputs, const c10d::AllgatherOptions& options) {
  return start(OpType::ALLGATHER, calls_.allgather(only(outputs), only(inputs)), only(outputs),
               options);
}

Handle Backend::_allgather_base(at::Tensor& output, at::Tensor& input,
                                const c10d::AllgatherOptions& options) {
  return start(OpType::_ALLGATHER_BASE, calls_.allgather(output, input), {output}, options);
}

Handle Backend::allgather_coalesced(Lists& by_rank, Tensors& inputs,
                                    const c10d::AllgatherOptions& options) {
  std::vector<Call> calls;
  Tensors result;
  for (const Tensors& list : by_rank) {
    TORCH_CHECK_VALUE(list.size() == inputs.size(), "ucg needs an output for each input and rank");
    result.insert(result.end(), list.begin(), list.end());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Tensors outputs;
    for (const Tensors& list : by_rank) outputs.push_back(list[i]);
    calls.push_back(calls_.allgather(outputs, inputs[i]));
  }
  return start(OpType::ALLGATHER_COALESCED, std::move(calls), std::move(result), options);
}

Handle Backend::allgather_into_tensor_coalesced(Tensors& outputs, Tensors& inputs,
                                                const c10d::AllgatherOptions& options) {
  const auto make = [this](const at::Tensor& output, const at::Tensor& input) {
    return calls_.allgather(output, input);
  };
  return start(OpType::COALESCED, for_each_pair(outputs, inputs, make), outputs, options);
}

Handle Backend::gather(Lists& outputs, Tensors& inputs, const c10d::GatherOptions& options) {
  const Tensors list = rank_ == options.rootRank ? only(outputs) : Tensors();
  return start(OpType::GATHER, calls_.gather(list, only(inputs), options.rootRank), list, options);
}

Handle Backend::scatter(Tensors& outputs, Lists& inputs, const c10d::ScatterOptions& options) {
  const Tensors list = rank_ == options.rootRank ? only(inputs) : Tensors();
  return start(OpType::SCATTER, calls_.scatter(only(outputs), list, options.rootRank), outputs,
               options);
}

Handle Backend::reduce_scatter(Tensors& outputs, Lists& inputs,
                               const c10d::ReduceScatterOptions& options) {
  return start(OpType::REDUCE_SCATTER,
               calls_.reduce_scatter(only(outputs), only(inputs), options.reduceOp), outputs,
               options);
}

Handle Backend::_reduce_scatter_base(at::Tensor& output, at::Tensor& input,
                                     const c10d::ReduceScatterOptions& options) {
  return start(OpType::_REDUCE_SCATTER_BASE, calls_.reduce_scatter(output, input, options.reduceOp),
               {output}, options);
}

Handle Backend::reduce_scatter_tensor_coalesced(Tensors& outputs, Tensors& inputs,
                                                const c10d::ReduceScatterOptions& options) {
  const auto make = [&](const at::Tensor& output, const at::Tensor& input) {
    return calls_.reduce_scatter(output, input, options.reduceOp);
  };
  return start(OpType::COALESCED, for_each_pair(outputs, inputs, make), outputs, options);
}

Handle Backend::alltoall_base(at::Tensor& output, at::Tensor& input,
                              std::vector<std::int64_t>& output_sizes,
                              std::vector<std::int64_t>& input_sizes,
                              const c10d::AllToAllOptions& options) {
  return start(OpType::ALLTOALL_BASE, calls_.alltoall(output, input, output_sizes, input_sizes),
               {output}, options);
}

Handle Backend::alltoall(Tensors& outputs, Tensors& inputs, const c10d::AllToAllOptions& options) {
  return start(OpType::ALLTOALL, calls_.alltoall(outputs, inputs), outputs, options);
}

Handle Backend::send(Tensors& tensors, int peer, int tag) {
  return start_message(OpType::SEND, tensors, other_rank(peer), tag);
}

Handle Backend::recv(Tensors& tensors, int peer, int tag) {
  return start_message(OpType::RECV, tensors, other_rank(peer), tag);
}

Handle Backend::recvAnysource(Tensors& tensors, int tag) {
  return start_message(OpType::RECVANYSOURCE, tensors, UCG_ANY_MEMBER, tag);
}

}  // namespace ucg_torch
